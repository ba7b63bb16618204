package dev.pghush.server.run;

import static java.util.stream.Collectors.joining;

import dev.pghush.core.count.Figures;
import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.memory.Memory;
import dev.pghush.core.tls.TlsMode;
import dev.pghush.core.transport.Address;
import dev.pghush.rules.Mode;
import dev.pghush.rules.Mute;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.syntax.Words;
import dev.pghush.server.config.Addresses;
import dev.pghush.server.config.ConnectionString;
import dev.pghush.server.config.Destination;
import dev.pghush.server.config.LiveSettings;
import dev.pghush.server.config.RouteSettings;
import dev.pghush.server.config.RuleTest;
import dev.pghush.server.config.StartupSettings;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the log says about the settings. */
final class Announcement {
    private static final Logger LOG = LoggerFactory.getLogger(Announcement.class);

    private Announcement() {}

    static void route(RouteSettings settings, boolean named, Address bound) {
        RouteSettings.Listen listen = settings.listen();
        RouteSettings.Upstream upstream = settings.upstream();
        LOG.info(
                "pghush {} is listening on {} ({}){}",
                Pghush.version(),
                bound,
                listen.tls() == null ? "no TLS" : listen.tlsRequired() ? "TLS required" : "TLS optional",
                named ? " for the route " + settings.name() : "");
        LOG.info(
                "Forwarding to {} (TLS mode {}{})",
                upstream.address(),
                Words.of(upstream.mode()),
                upstream.automatic() ? ", chosen by auto" : "");
        if (upstream.replacesBinding()) {
            LOG.info("{}", ServerCheck.bindingReplaced(upstream));
        }
        if (upstream.url() != null) {
            LOG.info("Clients connect with their own password to {}", clientUrl(settings, upstream.url(), bound));
        }

        if (settings.passwordless() == null && !listen.address().local()) {
            LOG.info("Clients that the server lets in without a password are refused (auth.passwordless-clients).");
        } else if (settings.passwordless() == null && !listen.loadBalancers().isEmpty()) {
            LOG.warn(
                    "Any client of the load balancer gets in where the server asks for no password. Set auth.passwordless-clients.");
        }
    }

    private static String clientUrl(RouteSettings route, Destination server, Address bound) {
        ConnectionString url = server.string().without(Set.of("service", "passfile"));
        url = url.asUrl(
                url.dialect() == ConnectionString.Dialect.JDBC ? url.dialect() : ConnectionString.Dialect.URL,
                server.options());
        Destination proxy = Destination.of(bound instanceof Address.Tcp tcp ? Addresses.reachable(tcp) : bound);
        url = url.at(proxy.host(), proxy.port());
        return route.listen().tls() == null || bound instanceof Address.Unix
                ? url.inClear().text()
                : url.withoutTls()
                        .with(
                                "sslmode",
                                Words.of(Collections.max(List.of(
                                        TlsMode.REQUIRE, route.upstream().mode()))))
                        .with("channel_binding", "disable")
                        .text();
    }

    static void memory(
            StartupSettings limits, LiveSettings live, Memory memory, Budget budget, int loops, int sessions) {
        LOG.info(
                "With {} MiB of memory: {}, {} MiB for buffers, and room for {}{}",
                memory.process() >> 20,
                Figures.counted(loops, "event loop"),
                budget.limit() >> 20,
                Figures.counted(sessions, "session"),
                sessions < live.connections() ? ". More would need more memory or a higher ulimit -n." : "");
        if (budget.limit() < limits.memory()) {
            LOG.warn(
                    "limits.memory is more than this process can spare, so it is lowered. Give the process more memory.");
        }
        int head = memory.noticeHead(limits.noticeInspect(), loops);
        if (head < limits.noticeInspect()) {
            LOG.warn("limits.notice-inspect is lowered to {} KiB, to fit the memory.", head >> 10);
        }
    }

    static void pending(List<StartupSettings.Pending> pending) {
        if (!pending.isEmpty()) {
            LOG.warn(
                    "These settings changed but need a restart: {}",
                    pending.stream().map(StartupSettings.Pending::setting).collect(joining(", ")));
        }
    }

    static void rules(LiveSettings settings, List<RuleTest> tests) {
        settings.ruleSets().forEach(Announcement::rules);
        settings.routeWarnings().forEach(warning -> LOG.warn("The {}", warning));
        tests.forEach(test -> test.failure(settings).ifPresent(failure -> LOG.warn("{}", failure)));
    }

    /** In words, the sessions that a mute is for. */
    static String sessionsOf(Mute mute) {
        return mute.match().terms().isEmpty() ? "every session" : mute.match().toString();
    }

    private static void rules(String whose, RuleSet set) {
        if (set.mode() == Mode.OBSERVE) {
            LOG.info("{}Observe mode: nothing is changed, and what the rules would suppress is counted.", whose);
        }
        if (set.rules().isEmpty()) {
            LOG.info("{}There are no rules: notices are only counted.", whose);
        }
        set.rules().forEach(rule -> LOG.info("{}Rule {}", whose, rule));
        set.mutes()
                .forEach(mute -> LOG.info(
                        "{}Mute {}: nothing below {}, for {}{}",
                        whose,
                        mute.name(),
                        mute.level().label(),
                        sessionsOf(mute),
                        mute.sample() > 0 ? "; one session in " + mute.sample() + " is sampled" : ""));
        set.unreachable().forEach((rule, why) -> LOG.warn("{}Rule {} can never match: {}", whose, rule, why));
        set.muteWarnings().forEach(warning -> LOG.warn("{}The {}", whose, warning));
        set.patternWarnings().forEach(warning -> LOG.warn("{}Costly patterns: {}", whose, warning));
    }
}
