package dev.pghush.server.run;

import dev.pghush.core.count.Figures;
import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.memory.Memory;
import dev.pghush.core.transport.Address;
import dev.pghush.core.transport.ProxyServer;
import dev.pghush.rules.Mode;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.syntax.Words;
import dev.pghush.server.config.Settings;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the log says about the settings. */
final class Announcement {
    private static final Logger LOG = LoggerFactory.getLogger(Announcement.class);

    private Announcement() {}

    static void addresses(Settings settings, ProxyServer proxy, Address admin) {
        Settings.Listen listen = settings.listen();
        Settings.Upstream upstream = settings.upstream();
        LOG.info(
                "pghush {} is listening on {} ({})",
                Pghush.version(),
                proxy.address(),
                listen.tls() == null ? "no TLS" : listen.tlsRequired() ? "TLS required" : "TLS optional");
        LOG.info(
                "Forwarding to {} (TLS mode {}{})",
                upstream.address(),
                Words.of(upstream.mode()),
                upstream.automatic() ? ", chosen by auto" : "");
        LOG.info("The page and the metrics are at http://{}/", admin);
        if (settings.passwordless() == null && !listen.address().local()) {
            LOG.info("Clients that the server lets in without a password are refused (auth.passwordless-clients).");
        } else if (settings.passwordless() == null && !listen.loadBalancers().isEmpty()) {
            LOG.warn(
                    "Any client of the load balancer gets in where the server asks for no password. Set auth.passwordless-clients.");
        }
    }

    static void memory(Settings settings, Memory memory, Budget budget, int loops, int sessions) {
        Settings.Limits limits = settings.limits();
        LOG.info(
                "With {} MiB of memory: {}, {} MiB for buffers, and room for {}{}",
                memory.process() >> 20,
                Figures.counted(loops, "event loop"),
                budget.limit() >> 20,
                Figures.counted(sessions, "session"),
                sessions < limits.connections() ? " (limits.connections needs more memory or a higher ulimit -n)" : "");
        if (budget.limit() < limits.memory()) {
            LOG.warn(
                    "limits.memory is more than this process can spare, so it is lowered. Give the process more memory.");
        }
        int head = memory.noticeHead(limits.noticeInspect(), loops);
        if (head < limits.noticeInspect()) {
            LOG.warn("limits.notice-inspect is lowered to {} KiB, to fit the memory.", head >> 10);
        }
    }

    static void rules(Settings settings) {
        RuleSet set = settings.rules();
        if (set.mode() == Mode.OBSERVE) {
            LOG.info("Observe mode: nothing is changed, and what the rules would suppress is counted.");
        }
        if (set.rules().isEmpty()) {
            LOG.info("There are no rules: notices are only counted.");
        }
        set.rules().forEach(rule -> LOG.info("Rule {}", rule));
        set.mutes()
                .forEach(mute -> LOG.info(
                        "Mute {}: nothing below {}, for {}",
                        mute.name(),
                        mute.level().label(),
                        mute.match().terms().isEmpty() ? "every session" : mute.match()));
        set.unreachable().forEach((rule, why) -> LOG.warn("Rule {} can never match: {}", rule, why));
        set.muteWarnings().forEach(warning -> LOG.warn("The {}", warning));
        set.patternWarnings().forEach(warning -> LOG.warn("Costly patterns: {}", warning));
        settings.tests().forEach(test -> test.failure(set).ifPresent(failure -> LOG.warn("{}", failure)));
    }
}
