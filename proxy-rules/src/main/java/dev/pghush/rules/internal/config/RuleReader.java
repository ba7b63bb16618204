package dev.pghush.rules.internal.config;

import com.typesafe.config.Config;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Trim;
import dev.pghush.rules.Mode;
import dev.pghush.rules.Mute;
import dev.pghush.rules.Rule;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.limit.Action;
import dev.pghush.rules.limit.Scope;
import dev.pghush.rules.match.Match;
import dev.pghush.rules.match.MatchKey;
import dev.pghush.rules.match.Term;
import dev.pghush.rules.syntax.Rate;
import dev.pghush.rules.syntax.Units;
import dev.pghush.rules.syntax.Words;
import java.time.Duration;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** Reads rules and mutes. */
public final class RuleReader {
    public static final int MAX_ENTRIES = 1000;

    private static final Map<String, List<String>> ACTION_KEYS = new LinkedHashMap<>();

    static {
        ACTION_KEYS.put("pass", List.of());
        ACTION_KEYS.put("drop", List.of());
        ACTION_KEYS.put("rate-limit", List.of("rate", "burst", "per", "each", "spare"));
        ACTION_KEYS.put("first", List.of("count", "per", "each", "spare"));
        ACTION_KEYS.put("dedupe", List.of("by", "window", "per"));
        ACTION_KEYS.put("sample", List.of("one-in"));
    }

    private RuleReader() {}

    /** All settings of the top level that are about notices. */
    public static RuleSet ruleSet(Block root) {
        Block summary = root.block("summary");
        return new RuleSet(
                rules(root),
                mutes(root),
                root.get("mode", text -> Words.parse(text, Mode.class), Mode.ENFORCE),
                summary.get("enabled", Words::truth, true),
                summary.get("heartbeat", Units::duration, Duration.ofSeconds(10)),
                root.get("session-override", Words::truth, true));
    }

    public static List<Rule> rules(Block root) {
        List<Block> blocks = root.blocks("rules", MAX_ENTRIES);
        if (!root.has("rules")) {
            Config defaults = ConfigFile.parse("rules = [" + DefaultRules.text() + "]", "the default rules");
            blocks = new Block(defaults.root(), new Problems(), path -> null).blocks("rules", MAX_ENTRIES);
        }
        Map<String, Block> names = new HashMap<>();
        return blocks.stream()
                .map(block -> block.readEntry(rule -> rule(rule, name(rule, names, "my-rule"))))
                .toList();
    }

    public static List<Mute> mutes(Block root) {
        Map<String, Block> names = new HashMap<>();
        return root.blocks("mutes", MAX_ENTRIES).stream()
                .map(block -> block.readEntry(mute -> new Mute(
                        name(mute, names, "my-mute"),
                        match(mute.block("match"), MatchKey.ofSessions()),
                        mute.get("level", RuleReader::muteLevel, Severity.WARNING),
                        mute.get("sample", text -> Units.count(text, 2, 1_000_000), 0))))
                .toList();
    }

    private static Severity muteLevel(String text) {
        if (Words.normal(text).equals("error")) {
            throw new IllegalArgumentException(
                    "that would hide the server's crash warnings; the highest level is warning");
        }
        return Words.parse(text, EnumSet.of(Severity.LOG, Severity.NOTICE, Severity.WARNING));
    }

    /** The name of an entry, which must differ from the earlier ones. */
    public static String name(Block block, Map<String, Block> earlier, String example) {
        Optional<String> name = block.required(
                "name",
                text -> {
                    // A summary quotes the name, in ASCII.
                    if (!text.matches("[ -~&&[^\"\\\\]]{1,63}")) {
                        throw new IllegalArgumentException(
                                "a name has 1 to 63 ASCII characters, and no quote or backslash");
                    }
                    return text;
                },
                example);
        name.map(taken -> earlier.putIfAbsent(taken, block))
                .ifPresent(first -> block.problem(
                        "name",
                        "= \"" + name.get() + "\" is a duplicate: the name is already used at " + first.where()));
        return name.orElse("");
    }

    private static Rule rule(Block rule, String name) {
        for (MatchKey key : MatchKey.values()) {
            if (rule.mentions(Words.of(key))) {
                rule.reject(Words.of(key), "is not a key of a rule; move it into match { ... }");
            }
        }
        return new Rule(
                name,
                match(rule.block("match"), EnumSet.allOf(MatchKey.class)),
                action(rule),
                rule.get("mode", text -> Words.parse(text, Mode.class), Mode.ENFORCE),
                rule.get("continue", Words::truth, false),
                rule.get("include-server-warnings", Words::truth, false),
                Set.copyOf(rule.nonEmptyList("strip", text -> Words.parse(text, Trim.Part.class))),
                rule.get("truncate", text -> Units.size(text, 8, 1 << 30), Rule.WHOLE),
                rule.get("replay-before-error", text -> Units.count(text, 0, 1000), 0),
                rule.get("log", Words::truth, false),
                rule.get("summary", Words::truth, true));
    }

    private static Match match(Block match, Set<MatchKey> keys) {
        SortedMap<MatchKey, List<Term>> terms = new TreeMap<>();
        for (MatchKey key : keys) {
            List<Term> any = match.nonEmptyList(Words.of(key), key::term);
            if (!any.isEmpty()) {
                terms.put(key, any);
            }
        }
        return new Match(terms);
    }

    private static Action action(Block rule) {
        String kind = rule.required("action", text -> Words.oneOf(text, List.copyOf(ACTION_KEYS.keySet())), "drop")
                .orElse("");
        List<String> own = ACTION_KEYS.get(kind);
        for (String key :
                ACTION_KEYS.values().stream().flatMap(List::stream).distinct().toList()) {
            if (own == null) {
                // Without an action there is no telling which of these keys belong.
                rule.has(key);
            } else if (rule.mentions(key) && !own.contains(key)) {
                rule.reject(
                        key,
                        "does not belong to action = " + kind + ", which takes "
                                + (own.isEmpty() ? "no keys" : String.join(", ", own)));
            }
        }
        return switch (kind) {
            case "drop" -> new Action.Drop();
            case "rate-limit" -> rateLimit(rule);
            case "first" ->
                new Action.First(
                        rule.required("count", RuleReader::positive, "10").orElse(1),
                        scope(rule),
                        eachSite(rule),
                        spare(rule));
            case "dedupe" -> dedupe(rule);
            case "sample" ->
                new Action.Sample(
                        rule.required("one-in", RuleReader::positive, "100").orElse(1));
            default -> new Action.Pass();
        };
    }

    private static Action rateLimit(Block rule) {
        Optional<Rate> rate = rule.required("rate", Rate::parse, "\"50/s\"");
        Optional<Long> burst =
                rule.optional("burst", text -> rate.isPresent() ? rate.get().burst(text) : Units.size(text));
        Scope per = scope(rule);
        boolean eachSite = eachSite(rule);
        int spare = spare(rule);
        return rate.<Action>map(
                        known -> new Action.RateLimit(known, burst.orElse(known.defaultBurst()), per, eachSite, spare))
                .orElseGet(Action.Pass::new);
    }

    private static Action dedupe(Block rule) {
        Scope per = scope(rule);
        return new Action.Dedupe(
                rule.get("by", text -> Words.parse(text, Action.Dedupe.By.class), Action.Dedupe.By.TEXT),
                rule.get(
                        "window",
                        Units::positiveDuration,
                        per == Scope.STATEMENT ? Duration.ofDays(365) : Duration.ofMinutes(1)),
                per);
    }

    private static Scope scope(Block rule) {
        return rule.get("per", text -> Words.parse(text, Scope.class), Scope.SESSION);
    }

    private static boolean eachSite(Block rule) {
        return rule.optional("each", text -> Words.oneOf(text, List.of("site"))).isPresent();
    }

    private static int spare(Block rule) {
        return rule.get("spare", text -> Units.count(text, 0, 1_000_000), 0);
    }

    private static Integer positive(String text) {
        return Units.count(text, 1, Integer.MAX_VALUE);
    }
}
