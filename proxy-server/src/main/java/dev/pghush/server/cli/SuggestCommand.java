package dev.pghush.server.cli;

import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.server.config.ConfigEdit;
import dev.pghush.server.report.Report;
import dev.pghush.server.report.Snapshot;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "suggest", description = "Print rules for the floods, as a configuration file.")
final class SuggestCommand extends AdminCommand {
    @Option(names = "--limit", paramLabel = "N", description = "How many rules (default: ${DEFAULT-VALUE}).")
    int limit = 5;

    @Option(names = "--config", paramLabel = "FILE", description = "Print this file with the rules on top of its own.")
    @Nullable
    Path config;

    @Option(names = "--write", description = "Save the file of --config instead of printing it.")
    boolean write;

    @Option(
            names = "--mute",
            description = "Also mute the sessions that hear the floods. That silences their other notices too.")
    boolean mute;

    @Override
    public Integer call() throws IOException, ConfigException {
        checkLimit(limit, 100);
        if (write && config == null) {
            throw wrongUsage("--write needs --config, the file to add the rules to");
        }
        Report report = Report.of(fleet(Snapshot.Part.OFFENDERS));
        err().print(leftOut(report.missing()));
        Optional<String> whyNoRules = report.whyNoRules();
        if (whyNoRules.isPresent()) {
            throw new IOException(whyNoRules.get());
        }
        // The file is read only now, since it may have been edited while the proxies were asked.
        ConfigEdit file = config == null ? ConfigEdit.ofNewFile() : ConfigEdit.of(config);
        List<ConfigEdit.Entry> added = SuggestedRules.add(report, limit, mute, file, err());
        if (write) {
            file.save();
            out().println(added.isEmpty() ? SuggestedRules.NOTHING : Printable.of("Added to " + config + ":"));
            added.forEach(entry -> out().println("  " + file.line(entry)));
        } else if (config == null) {
            out().println("# "
                    + (added.isEmpty()
                            ? SuggestedRules.NOTHING
                            : "To add these to a file of yours: pghush suggest --config FILE --write"));
            out().print(file.text());
        } else {
            out().print(file.text());
        }
        return 0;
    }
}
