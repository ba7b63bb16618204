package dev.pghush.server.config;

import dev.pghush.core.internal.memory.Memory;
import dev.pghush.core.transport.Address;
import dev.pghush.core.transport.Transport;
import dev.pghush.rules.syntax.Words;
import dev.pghush.rules.text.Glob;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The settings that are read once, as the process starts.
 *
 * @param memory 0 for {@code auto}, as is {@code threads}
 * @param transport null for the best that there is
 */
public record StartupSettings(
        Address.Tcp admin,
        boolean reusePort,
        boolean attribution,
        List<Glob> skipFunctions,
        boolean traffic,
        long memory,
        int noticeInspect,
        int labelSets,
        int keys,
        @Nullable Transport transport,
        int threads) {
    /** A setting that has changed in the file, and that only a restart applies. */
    public record Pending(String setting, String inForce, String wanted) {}

    /** How many event loops to run: as set, or as the cores and the memory suggest. */
    public int loops() {
        return threads > 0
                ? threads
                : Memory.ofThisProcess().loops(Runtime.getRuntime().availableProcessors());
    }

    /** The settings that differ in a newer configuration. */
    public List<Pending> pending(StartupSettings newer) {
        return Stream.of(
                        pending(newer, "admin.address", StartupSettings::admin),
                        pending(newer, "listen.reuse-port", StartupSettings::reusePort),
                        pending(newer, "attribution.enabled", StartupSettings::attribution),
                        pending(newer, "attribution.skip-functions", StartupSettings::skipFunctions),
                        pending(newer, "traffic.enabled", StartupSettings::traffic),
                        pending(newer, "limits.memory", each -> each.memory == 0 ? "auto" : each.memory),
                        pending(newer, "limits.notice-inspect", StartupSettings::noticeInspect),
                        pending(newer, "limits.label-sets", StartupSettings::labelSets),
                        pending(newer, "limits.keys", StartupSettings::keys),
                        pending(
                                newer,
                                "network.transport",
                                each -> each.transport == null ? "auto" : Words.of(each.transport)),
                        pending(newer, "network.threads", each -> each.threads == 0 ? "auto" : each.threads))
                .flatMap(Optional::stream)
                .toList();
    }

    private Optional<Pending> pending(StartupSettings newer, String setting, Function<StartupSettings, Object> part) {
        Object inForce = part.apply(this);
        Object wanted = part.apply(newer);
        return inForce.equals(wanted)
                ? Optional.empty()
                : Optional.of(new Pending(setting, inForce.toString(), wanted.toString()));
    }
}
