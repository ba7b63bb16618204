package dev.pghush.server.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigParseOptions;
import com.typesafe.config.ConfigSyntax;
import dev.pghush.rules.Example;
import dev.pghush.rules.Mute;
import dev.pghush.rules.Rule;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.config.DefaultRules;
import dev.pghush.rules.internal.config.Repair;
import dev.pghush.rules.internal.engine.Explainer;
import dev.pghush.rules.limit.Action;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Puts rules and mutes on top of a file's own, and leaves every other character as it is. HOCON has many ways to write a
 * list, so this tries each place where one may begin, and takes the first after which the file means what it should.
 */
public final class ConfigEdit {
    /** A rule or a mute, and the comment above it. JSON has no comments. */
    public record Entry(String comment, SuggestedRule rule) {}

    /** A comment or a string. What looks like a key or a brace within one is none. */
    private static final String SKIPPED = "(?:#|//)[^\\r\\n]*+|\"(?:[^\"\\\\\\r\\n]++|\\\\.)*+\"";

    private final @Nullable Path file;
    private final Charset charset;
    private final String original;
    private final boolean json;
    private String text;

    private ConfigEdit(@Nullable Path file, Charset charset, String text, boolean json) {
        this.file = file;
        this.charset = charset;
        this.text = this.original = text;
        this.json = json;
    }

    /** Begins with a file that has only the default rules. */
    public static ConfigEdit ofNewFile() {
        return new ConfigEdit(
                null, UTF_8, "pghush {\n  rules = [\n" + defaultRules().indent(4) + "  ]\n}\n", false);
    }

    /** Begins with a file, which must be valid. If it is JSON, whatever its name, it stays JSON. */
    public static ConfigEdit of(Path file) throws ConfigException {
        ConfigText saved = ConfigText.of(file);
        ConfigEdit edit =
                new ConfigEdit(file, saved.charset(), saved.text(), isJson(Repair.of(saved.text(), file.toString())));
        edit.meaning(edit.text);
        return edit;
    }

    /** The rule of the file that has settled such a notice on purpose: one that passes it, or an earlier suggestion. */
    public Optional<String> settledBy(Example notice, long site) throws ConfigException {
        RuleSet set = meaning(text).live().rules(notice.identity().route());
        String decider =
                Explainer.explain(set, notice, OptionalLong.of(site), 1).rule();
        return set.rules().stream()
                .filter(rule -> rule.name().equals(decider))
                .filter(rule ->
                        rule.name().startsWith("hush-") || (rule.action() instanceof Action.Pass && !rule.continues()))
                .map(Rule::name)
                .findFirst();
    }

    /** The mute of the file that keeps the server from sending such a notice. */
    public Optional<String> mutedBy(Example notice) throws ConfigException {
        return meaning(text)
                .live()
                .rules(notice.identity().route())
                .muteFor(notice.identity())
                .filter(mute -> notice.severity().mutedAt(mute.level()))
                .map(Mute::name);
    }

    /** Adds the rules for a route to the list that it uses: its own, or the top level's. It returns those that were new. */
    public List<Entry> addRules(String route, List<Entry> rules) throws ConfigException {
        LiveSettings live = meaning(text).live();
        boolean own = live.route(route).filter(live::hasOwnRules).isPresent();
        return add(
                "rules",
                rules,
                defaultRules(),
                settings -> (own ? settings.live().rules(route) : settings.rules())
                        .rules().stream().map(Rule::name));
    }

    /** The same for mutes. */
    public List<Entry> addMutes(String route, List<Entry> mutes) throws ConfigException {
        LiveSettings live = meaning(text).live();
        boolean own = live.route(route).filter(live::hasOwnMutes).isPresent();
        return add(
                "mutes",
                mutes,
                "",
                settings -> (own ? settings.live().rules(route) : settings.rules())
                        .mutes().stream().map(Mute::name));
    }

    /** The file as it now is. */
    public String text() {
        return text;
    }

    /** An entry as this file spells it. */
    public String line(Entry entry) {
        return json ? entry.rule.json() : entry.rule.hocon();
    }

    /** Saves the file if something was added, but never over an edit that was made since it was read. */
    public void save() throws IOException, ConfigException {
        if (file == null || text.equals(original)) {
            return;
        } else if (!ConfigText.of(file).text().equals(original)) {
            throw new IOException(file + " was edited meanwhile, so nothing was added; run the command again");
        }
        SavedFile.save(file, text.getBytes(charset));
    }

    private List<Entry> add(String key, List<Entry> entries, String defaults, Function<Settings, Stream<String>> names)
            throws ConfigException {
        List<String> before = names.apply(meaning(text)).toList();
        Set<String> taken = new HashSet<>(before);
        List<Entry> added =
                entries.stream().filter(entry -> taken.add(entry.rule.name())).toList();
        if (added.isEmpty()) {
            return added;
        }
        List<String> wanted = Stream.concat(added.stream().map(entry -> entry.rule.name()), before.stream())
                .toList();
        List<String> reasons = new ArrayList<>();
        for (String candidate : json ? jsonCandidates(key, added) : hoconCandidates(key, added, defaults)) {
            try {
                if (names.apply(meaning(candidate)).toList().equals(wanted)) {
                    text = candidate;
                    return added;
                }
            } catch (ConfigException invalid) {
                reasons.addAll(invalid.problems());
            }
        }
        reasons.add(0, file + ": cannot add to its " + key + "; run suggest without --config, and copy them by hand");
        throw new ConfigException(reasons.subList(0, Math.min(2, reasons.size())));
    }

    private List<String> hoconCandidates(String key, List<Entry> entries, String defaults) {
        String lines = entries.stream()
                .map(entry ->
                        entry.comment.lines().map(line -> "# " + line + "\n").collect(joining()) + entry.rule.hocon()
                                + "\n")
                .collect(joining());
        List<String> candidates = new ArrayList<>();
        Matcher place = find("(?<key>(?:\\bpghush\\.)?(?:\\b" + key + "|\"" + key
                + "\"))\\s*+(?<sign>\\+?=|:)?\\s*+(?<open>[\\[{])");
        while (place.find()) {
            String name = place.group("key");
            if (name != null && place.group("open").equals("[") && !"+=".equals(place.group("sign"))) {
                candidates.add(replace(
                        place.end(),
                        place.end(),
                        "\n" + lines.indent(4).stripTrailing() + (endsLine(place.end()) ? "" : "\n    ")));
            } else if (name != null) {
                // One block stands for a list of one, or is added to the list.
                candidates.add(replace(
                        place.start(),
                        place.start("open"),
                        name + " = [\n" + lines.indent(4) + "  ]\n  " + name + " += "));
            }
        }
        // The lists so far may all be those of routes.
        String list = "pghush." + key + " = [\n" + (lines + defaults).indent(2) + "]\n";
        int brace = text.lastIndexOf('}');
        candidates.add(replace(text.length(), text.length(), "\n" + list));
        // One pair of braces may be around all.
        candidates.add(replace(Math.max(0, brace), Math.max(0, brace), "\n" + list));
        return candidates;
    }

    private List<String> jsonCandidates(String key, List<Entry> entries) {
        String items = entries.stream().map(entry -> entry.rule.json()).collect(joining(",\n"));
        List<String> candidates = new ArrayList<>();
        Matcher place = find("\"(?<key>" + key + "|pghush)\"\\s*+:\\s*+(?<open>[\\[{])(?<empty>(?=\\s*+[\\]}]))?");
        while (place.find()) {
            if (place.group("key") == null) {
                continue;
            }
            int open = place.start("open");
            String comma = place.group("empty") == null ? "," : "";
            if (place.group("key").equalsIgnoreCase("pghush")) {
                String all = items
                        + (key.equals("rules") ? DefaultRules.json() : Stream.<String>empty())
                                .map(rule -> ",\n" + rule)
                                .collect(joining());
                candidates.add(replace(
                        open, open + 1, "{" + below(open, "\"" + key + "\": [\n" + all.indent(2) + "]" + comma)));
            } else if (place.group("open").equals("[")) {
                candidates.add(replace(open, open + 1, "[" + below(open, items + comma)));
            } else {
                // One object stands for a list of one.
                int end = endOfObject(open);
                String own = text.substring(open, end).replace("\r\n", "\n");
                candidates.add(replace(open, end, "[" + below(open, items + ",") + " " + own + "]"));
            }
        }
        return candidates;
    }

    private Matcher find(String pattern) {
        return Pattern.compile(pattern + "|" + SKIPPED, Pattern.CASE_INSENSITIVE)
                .matcher(text);
    }

    /** Lines that are to follow the line at an index, and stand one step deeper. */
    private String below(int index, String lines) {
        String line = text.substring(text.lastIndexOf('\n', index) + 1, index);
        return "\n"
                + lines.indent(line.length() - line.stripLeading().length() + 2).stripTrailing();
    }

    private int endOfObject(int open) {
        Matcher token = find("[{}]").region(open, text.length());
        for (int depth = 0; token.find(); ) {
            depth += token.group().equals("{") ? 1 : token.group().equals("}") ? -1 : 0;
            if (depth == 0) {
                return token.end();
            }
        }
        return text.length();
    }

    private static boolean isJson(String text) {
        try {
            ConfigFactory.parseString(text, ConfigParseOptions.defaults().setSyntax(ConfigSyntax.JSON));
            return true;
        } catch (com.typesafe.config.ConfigException.Parse hocon) {
            return false;
        }
    }

    private boolean endsLine(int index) {
        return text.startsWith("\n", index) || text.startsWith("\r", index);
    }

    private String replace(int start, int end, String lines) {
        return text.substring(0, start)
                + (text.contains("\r\n") ? lines.replace("\n", "\r\n") : lines)
                + text.substring(end);
    }

    private Settings meaning(String content) throws ConfigException {
        return ConfigSource.ofText(content, file == null ? Path.of("the suggestion") : file, System.getenv());
    }

    private static String defaultRules() {
        return "# The default rules, which a file's list would otherwise replace.\n" + DefaultRules.text();
    }
}
