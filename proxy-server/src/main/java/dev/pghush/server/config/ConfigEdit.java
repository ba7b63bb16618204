package dev.pghush.server.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.pghush.rules.Example;
import dev.pghush.rules.Explanation;
import dev.pghush.rules.Mute;
import dev.pghush.rules.Rule;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.config.DefaultRules;
import dev.pghush.rules.limit.Action;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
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
    /**
     * A rule or a mute.
     *
     * @param hocon on one line, with its name first and in quotes
     */
    public record Entry(String comment, String hocon) {
        String name() {
            return hocon.split("\"", 3)[1];
        }
    }

    private static final String SKIPPED = "(?:#|//)[^\\r\\n]*+";

    private final @Nullable Path file;
    private final Charset charset;
    private final String original;
    private String text;

    private ConfigEdit(@Nullable Path file, Charset charset, String text) {
        this.file = file;
        this.charset = charset;
        this.text = this.original = text;
    }

    /** Begins with a file that has only the default rules. */
    public static ConfigEdit ofNewFile() {
        return new ConfigEdit(
                null, UTF_8, "pghush {\n  rules = [\n" + defaultRules().indent(4) + "  ]\n}\n");
    }

    /** Begins with a file, which must be valid. */
    public static ConfigEdit of(Path file) throws ConfigException {
        byte[] bytes = ConfigText.bytes(file);
        ConfigEdit edit = new ConfigEdit(file, ConfigText.charset(bytes), ConfigText.decode(bytes, file));
        edit.meaning(edit.text);
        return edit;
    }

    /** The rule of the file that has settled such a notice on purpose: one that passes it, or an earlier suggestion. */
    public Optional<String> settledBy(Example notice) throws ConfigException {
        RuleSet set = meaning(text).live().rules(notice.identity().route());
        String decider = Explanation.of(set, notice, 1).rule();
        return set.rules().stream()
                .filter(rule -> rule.name().equals(decider))
                .filter(rule ->
                        rule.name().startsWith("hush-") || (rule.action() instanceof Action.Pass && !rule.continues()))
                .map(Rule::name)
                .findFirst();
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

    /** Replaces the file in one step, if it has changed. A proxy that watches it never sees half of it. */
    public void save() throws IOException {
        if (file == null || text.equals(original)) {
            return;
        }
        Path target = file.toRealPath();
        Path draft = target.resolveSibling(
                "." + target.getFileName() + "." + ProcessHandle.current().pid());
        try {
            // The copy has the file's owner and permissions.
            Files.copy(target, draft, StandardCopyOption.COPY_ATTRIBUTES);
            try (FileChannel out =
                    FileChannel.open(draft, StandardOpenOption.WRITE, StandardOpenOption.TRUNCATE_EXISTING)) {
                for (var bytes = charset.encode(text); bytes.hasRemaining(); ) {
                    out.write(bytes);
                }
                out.force(true);
            }
            Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            Files.deleteIfExists(draft);
            throw new IOException(
                    file + " is unchanged: it and its folder must be writable, and have room (" + e + ")", e);
        }
    }

    private List<Entry> add(String key, List<Entry> entries, String defaults, Function<Settings, Stream<String>> names)
            throws ConfigException {
        List<String> before = names.apply(meaning(text)).toList();
        Set<String> taken = new HashSet<>(before);
        List<Entry> added =
                entries.stream().filter(entry -> taken.add(entry.name())).toList();
        if (added.isEmpty()) {
            return added;
        }
        List<String> wanted =
                Stream.concat(added.stream().map(Entry::name), before.stream()).toList();
        String lines = added.stream()
                .map(entry ->
                        entry.comment.lines().map(line -> "# " + line + "\n").collect(joining()) + entry.hocon + "\n")
                .collect(joining());
        List<String> reasons = new ArrayList<>();
        for (String candidate : candidates(key, lines, defaults)) {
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

    private List<String> candidates(String key, String lines, String defaults) {
        List<String> candidates = new ArrayList<>();
        Matcher place = Pattern.compile(
                        SKIPPED + "|(?<key>(?:\\bpghush\\.)?(?:\\b" + key + "|\"" + key
                                + "\"))\\s*+(?<sign>\\+?=|:)?\\s*+(?<open>[\\[{])"
                                + "|\"(?:[^\"\\\\\\r\\n]++|\\\\.)*+\"",
                        Pattern.CASE_INSENSITIVE)
                .matcher(text);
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
        // In JSON, one pair of braces is around all.
        candidates.add(replace(Math.max(0, brace), Math.max(0, brace), "\n" + list));
        return candidates;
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
