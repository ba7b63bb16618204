package dev.pghush.server.report;

import dev.pghush.core.internal.session.LongNotice;
import dev.pghush.rules.internal.tally.Site;
import dev.pghush.rules.internal.tally.SiteRow;
import dev.pghush.rules.internal.tally.SiteSum;
import dev.pghush.rules.internal.template.Placeholder;
import dev.pghush.server.config.SuggestedRule;
import dev.pghush.server.config.SuggestedRule.Setting;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The rule that cuts a site and nothing else, if there is one.
 *
 * <p>The rule goes by the site's id, which tells it even from lines and overloads that have not spoken yet. It never goes by
 * the message: any word of that may be a value which has not varied yet, and another line may have the same words.
 *
 * @param note what the user must know about the rule, or why there is none
 */
public record Advice(Optional<SuggestedRule> rule, String note) {
    private static final String DO_BLOCK = "inline_code_block";

    /** A summary has about 150 bytes. After a statement that lost less than this, it would undo over 5% of the saving. */
    private static final long WORTH_A_SUMMARY = 3000;

    /** Of a longer notice, rules see only the head, which has no CONTEXT. */
    private static final long JUDGED_WHOLE = LongNotice.MAX_HELD;

    /** Fewer notices than this say too little about a site. */
    private static final int ENOUGH_NOTICES = 100;

    /** A site that does not flood is still worth a rule from this share of all traffic on, as it is worth a finding. */
    private static final double COSTLY_SHARE = 0.01;

    /** Whether a site should be cut: it floods, or it is costly all the same, as a trigger that speaks in each statement can be. */
    static boolean worthCutting(SiteSum site, long upstreamBytes) {
        return site.floods()
                || (!site.verbose()
                        && site.counts().notices() >= ENOUGH_NOTICES
                        && site.counts().bytes() >= COSTLY_SHARE * upstreamBytes);
    }

    static Advice of(SiteSum sum, boolean fromLog) {
        Site site = sum.site();
        if (site.severity().equals("other")) {
            return none("Rules do not touch a notice of an unknown severity.");
        } else if (serverWarning(site) && site.sqlstate().matches("57P0[12]")) {
            return none("No rule may touch the server's warning of a crash or a shutdown.");
        } else if (site.function().isEmpty() && !site.byServer()) {
            return none("Its notices name no function, so a rule for them would cut others too.");
        } else if (sum.counts().bytes() > JUDGED_WHOLE * sum.counts().notices()) {
            return none("Its notices are over 1 MiB, so rules must judge them before their function is known.");
        } else if (fromLog && (site.byServer() || site.function().equals(DO_BLOCK))) {
            return none(
                    "A log does not tell it from similar sites. A proxy in observe mode does, and can suggest a rule.");
        }
        String stem = (site.function().isEmpty() ? site.severity() : site.qualifiedFunction())
                .replaceAll("[^A-Za-z0-9]+", "-");
        boolean summary = sum.counts().bytes() >= WORTH_A_SUMMARY * sum.counts().statements()
                || sum.counts().notices() < ENOUGH_NOTICES;
        return new Advice(
                Optional.of(new SuggestedRule(
                        "hush-%.40s-%.8s".formatted(stem, site.id()), match(site), action(site, summary))),
                afterAChange(site)
                        + (site.helper().isEmpty() ? "" : " It needs attribution.skip-functions as it is now.")
                        + (summary
                                ? ""
                                : " It sends no summary, since each statement loses too little to be worth one."));
    }

    /** The same for a proxy that is not on the server's machine, as one beside the application is not. */
    Advice farFromServer(SiteSum site) {
        return rule.isEmpty()
                ? this
                : new Advice(
                        rule,
                        note + " It saves no traffic between the server and the proxy, which are on different machines."
                                + (site.mutable() ? " A mute does: see pghush suggest --mute." : ""));
    }

    /** A site's rule for the sessions of one of its rows. There is none if a name would be read as a wildcard, and so cut others. */
    static Optional<SuggestedRule> onlyFor(SiteRow row, SuggestedRule rule) {
        List<String> names = List.of(row.user(), row.database(), row.application());
        if (names.stream().anyMatch(name -> name.contains("*") || name.contains("?"))) {
            return Optional.empty();
        }
        List<Setting> match = new ArrayList<>(rule.match());
        match.addAll(List.of(
                new Setting("user", row.user()),
                new Setting("database", row.database()),
                new Setting("application", row.application())));
        return Optional.of(new SuggestedRule("%s-%08x".formatted(rule.name(), names.hashCode()), match, rule.action()));
    }

    static Advice none(String reason) {
        return new Advice(Optional.empty(), reason);
    }

    /** The id alone would do. The other keys show a reader what it stands for. */
    private static List<Setting> match(Site site) {
        List<Setting> match = new ArrayList<>(List.of(new Setting("severity", site.severity())));
        if (site.byServer()) {
            match.add(new Setting("source", "server"));
        }
        // The key "function" sees the innermost function, which behind a helper is not the site's.
        if (!site.function().isEmpty() && site.helper().isEmpty()) {
            match.add(new Setting("function", site.place()));
        }
        match.add(new Setting("site", site.id()));
        return match;
    }

    private static List<Setting> action(Site site, boolean summary) {
        List<Setting> action = new ArrayList<>();
        if (site.severity().equals("warning")) {
            action.addAll(List.of(new Setting("action", "dedupe"), new Setting("by", "site")));
        } else if (speaksForCallers(site)) {
            action.addAll(List.of(
                    new Setting("action", "rate-limit"),
                    new Setting("rate", "1/s"),
                    new Setting("burst", 20),
                    new Setting("each", "site"),
                    new Setting("spare", 3)));
        } else {
            action.add(new Setting("action", "drop"));
        }
        action.add(new Setting("replay-before-error", 10));
        if (!summary) {
            action.add(new Setting("summary", false));
        }
        if (serverWarning(site)) {
            action.add(new Setting("include-server-warnings", true));
        }
        return action;
    }

    /** A logging helper also carries the lines that matter, so only its loops are cut. A site with no words of its own may be one. */
    private static boolean speaksForCallers(Site site) {
        return site.template().codePoints().noneMatch(Character::isLetter)
                || (site.severalCallers() && site.template().contains(Placeholder.TEXT.encoded));
    }

    private static String afterAChange(Site site) {
        if (site.byServer()) {
            return "The rule follows one message of the server. It may stop matching when the server is upgraded"
                    + (site.function().isEmpty() ? "." : ", or when the function is edited.");
        } else if (site.function().equals(DO_BLOCK)) {
            return "The rule follows this line of this DO block. It stops matching when the block is edited.";
        } else if (site.line() == 0) {
            return "The server names no line of this function, so the rule cuts all its notices of this severity.";
        }
        return "The rule follows line %d, whatever it says, in each database that has a function of this name and these arguments. If an edit moves the lines, it cuts whatever comes to stand there, so replace it then."
                .formatted(site.line());
    }

    private static boolean serverWarning(Site site) {
        return site.byServer() && site.severity().equals("warning");
    }
}
