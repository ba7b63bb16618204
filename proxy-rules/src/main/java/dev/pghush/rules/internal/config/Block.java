package dev.pghush.rules.internal.config;

import static java.util.Objects.requireNonNullElse;

import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigList;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueType;
import dev.pghush.rules.internal.text.Passwords;
import dev.pghush.rules.syntax.Words;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A block of settings. Each getter notes a mistake and goes on with the default, and {@link #finish} reports the keys
 * that nobody asked for. Keys may be in any letter case, with hyphens or underscores.
 */
public final class Block {
    public static final String AUTO = "auto";

    /** What has set a value that nothing else sets. */
    public static final String BY_DEFAULT = "the default";

    private final String path;
    private final ConfigValue self;
    private final Problems problems;
    private final Function<String, @Nullable ConfigValue> overrides;
    private final Map<String, ConfigValue> values = new TreeMap<>();
    private final Set<String> known = new LinkedHashSet<>();
    private final List<Block> children = new ArrayList<>();
    private final Map<String, Block> named = new HashMap<>();

    /** Where a key that is not here is looked for. */
    private @Nullable Block parent;

    /** The block that this one is nested in. */
    private @Nullable Block holder;

    private boolean pattern;

    /** The value taken for each path, shared with the nested blocks. */
    private final Map<String, String> taken;

    /** {@code overrides} gives, for a path, the value that beats the file's. */
    public Block(ConfigValue root, Problems problems, Function<String, @Nullable ConfigValue> overrides) {
        this("", root, problems, overrides, new LinkedHashMap<>());
    }

    private Block(
            String path,
            ConfigValue self,
            Problems problems,
            Function<String, @Nullable ConfigValue> overrides,
            Map<String, String> taken) {
        this.path = path;
        this.self = self;
        this.problems = problems;
        this.overrides = overrides;
        this.taken = taken;
        if (self instanceof ConfigObject object) {
            object.forEach((key, value) -> values.merge(Words.normal(key), value, (first, second) -> {
                problems.add(second, path + key + " is set twice, in different spellings");
                return first;
            }));
        } else {
            problems.add(
                    self,
                    (path.isEmpty() ? "pghush" : path.replaceFirst("\\.$", "")) + " = " + shown(self)
                            + ": expected a block in { }");
        }
    }

    public Map<String, String> taken() {
        return taken;
    }

    public String where() {
        return Problems.where(self);
    }

    public boolean has(String key) {
        return find(key) != null;
    }

    /** Whether this block has the key itself, rather than inherit it. */
    public boolean sets(String key) {
        return has(key) && values.containsKey(key);
    }

    /** Where a key's value comes from: a flag, a variable, a file and a line, or the default. */
    public String setBy(String key) {
        ConfigValue value = find(key);
        return value == null ? BY_DEFAULT : Problems.where(value);
    }

    /** Takes what it does not set from another block. A key that is set to null inherits nothing. */
    public void inherit(Block from) {
        parent = from;
    }

    public boolean inherits() {
        return parent != null;
    }

    /** Makes this a block for others to complete. Each of its values must be right, but they need not go together. */
    public Block asPattern() {
        pattern = true;
        named.values().forEach(Block::asPattern);
        return this;
    }

    /** Whether the key is there, without making it a known one. */
    public boolean mentions(String key) {
        return values.containsKey(key);
    }

    public Block block(String key) {
        Block child = named.get(key);
        if (child == null) {
            ConfigValue value = sets(key) ? find(key) : null;
            child = new Block(
                    path + key + ".",
                    requireNonNullElse(value, ConfigFactory.empty().root()),
                    problems,
                    overrides,
                    taken);
            // A block that is null, such as a route's listen.tls, inherits nothing.
            child.parent = parent == null || (value == null && values.containsKey(key)) ? null : parent.block(key);
            child.holder = this;
            child.pattern = pattern;
            named.put(key, child);
            children.add(child);
        }
        return child;
    }

    /** The blocks of a list. One block counts as a list of one. */
    public List<Block> blocks(String key, int max) {
        ConfigValue value = find(key);
        List<ConfigValue> items = value == null ? List.of() : items(value);
        taken.put(path + key, "");
        if (items.size() > max) {
            problem(key, "has " + items.size() + " entries, and the limit is " + max);
            return List.of();
        }
        List<Block> blocks = new ArrayList<>();
        for (ConfigValue item : items) {
            blocks.add(
                    new Block(path + key + "[" + blocks.size() + "].", item, problems, none -> null, new HashMap<>()));
        }
        children.addAll(blocks);
        return blocks;
    }

    public <T> Optional<T> optional(String key, Function<String, T> parser) {
        ConfigValue value = find(key);
        Optional<T> parsed = value == null ? Optional.empty() : parse(key, value, parser);
        taken.put(path + key, parsed.map(Object::toString).orElse(""));
        return parsed;
    }

    public <T> T get(String key, Function<String, T> parser, T fallback) {
        T value = optional(key, parser).orElse(fallback);
        taken.put(path + key, value.toString());
        return value;
    }

    public <T> Optional<T> required(String key, Function<String, T> parser, String example) {
        if (!has(key)) {
            problem(key, "is missing; add, for example, " + key + " = " + example);
        }
        return optional(key, parser);
    }

    /** One of an enum's words, or empty for {@code auto}. */
    public <E extends Enum<E>> Optional<E> autoOr(String key, Class<E> type) {
        List<String> words = Stream.concat(
                        Stream.of(AUTO), EnumSet.allOf(type).stream().map(Words::of))
                .toList();
        String word = get(key, text -> Words.oneOf(text, words), AUTO);
        return auto(word) ? Optional.empty() : Optional.of(Words.parse(word, type));
    }

    public static boolean auto(String text) {
        return Words.normal(text).equals(AUTO);
    }

    /** The values of a list. One value counts as a list of one. */
    public <T> List<T> list(String key, Function<String, T> parser) {
        ConfigValue value = find(key);
        List<T> parsed = value == null
                ? List.of()
                : items(value).stream()
                        .flatMap(item -> parse(key, item, parser).stream())
                        .toList();
        taken.put(path + key, parsed.toString());
        return parsed;
    }

    /** The values of a list that would mean nothing if it were empty. */
    <T> List<T> nonEmptyList(String key, Function<String, T> parser) {
        ConfigValue value = values.get(key);
        if (value != null
                && (value.valueType() == ConfigValueType.NULL || items(value).isEmpty())) {
            problems.add(
                    value, path + key + " = " + shown(value) + ": the list is empty; give a value, or remove the key");
        }
        return list(key, parser);
    }

    /** Notes a mistake at a key, or at this block if the key is not there. */
    public void problem(String key, String problem) {
        if (!pattern) {
            problems.add(
                    requireNonNullElse(overrides.apply(path + key), values.getOrDefault(key, place())),
                    path + key + " " + problem);
        }
    }

    /** Notes a mistake at a key that must not be there, in place of calling it unknown. */
    public void reject(String key, String problem) {
        problem(key, problem);
        values.remove(key);
    }

    /** Reads one block of a list and finishes it at once. What a block notes as it is read weighs more than a rule. */
    public <T> T readEntry(Function<Block, T> reader) {
        T entry = reader.apply(this);
        finish();
        values.clear();
        known.clear();
        children.clear();
        named.clear();
        taken.clear();
        return entry;
    }

    public void finish() {
        values.forEach((key, value) -> {
            if (!known.contains(key)) {
                problems.add(value, path + key + " = " + shown(value) + ": unknown key; " + Words.choices(key, known));
            }
        });
        children.forEach(Block::finish);
    }

    private @Nullable ConfigValue find(String key) {
        known.add(key);
        ConfigValue override = overrides.apply(path + key);
        ConfigValue value = override != null ? override : values.get(key);
        // A flag or a variable for the mode beats the file, a route's own word too. So --observe never enforces.
        if (parent != null
                && (value == null || (key.equals("mode") && parent.overrides.apply(parent.path + key) != null))) {
            return parent.find(key);
        }
        return value == null || value.valueType() == ConfigValueType.NULL ? null : value;
    }

    private <T> Optional<T> parse(String key, ConfigValue value, Function<String, T> parser) {
        try {
            if (value instanceof ConfigList
                    || value instanceof ConfigObject
                    || value.valueType() == ConfigValueType.NULL) {
                throw new IllegalArgumentException("expected a single value");
            }
            return Optional.of(parser.apply(text(value)));
        } catch (IllegalArgumentException e) {
            // A wrong value that is inherited has been reported where it stands.
            if (parent == null || values.containsKey(key)) {
                problems.add(value, path + key + " = " + shown(value) + ": " + e.getMessage());
            }
            return Optional.empty();
        }
    }

    private static List<ConfigValue> items(ConfigValue value) {
        return value instanceof ConfigList list ? list : List.of(value);
    }

    /** A scalar as it was typed. Only getString keeps the zero in 01000. */
    private static String text(ConfigValue value) {
        return value.atKey("value").getString("value");
    }

    private static String shown(ConfigValue value) {
        String text = switch (value.valueType()) {
            case OBJECT -> "{...}";
            case LIST -> items(value).isEmpty() ? "[]" : "[...]";
            case NULL -> "null";
            // An address that was pasted as a URL may hold a password.
            case STRING -> "\"" + Passwords.hidden(text(value)) + "\"";
            case NUMBER, BOOLEAN -> text(value);
        };
        return text.length() > 80 ? text.substring(0, 77) + "..." : text;
    }

    /** Where the block stands. One that a route leaves out stands where the route does. */
    private ConfigValue place() {
        return holder != null && self.origin().lineNumber() < 0 && parent != null ? holder.place() : self;
    }
}
