package dev.pghush.rules.hocon;

import dev.pghush.rules.RuleSet;
import dev.pghush.rules.internal.config.Block;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.config.ConfigFile;
import dev.pghush.rules.internal.config.Problems;
import dev.pghush.rules.internal.config.Repair;
import dev.pghush.rules.internal.config.RuleReader;
import java.util.regex.Pattern;

/** Reads rules in the language of the configuration file. */
public final class Hocon {
    private static final String ORIGIN = "the rules";

    /** Text that has the block itself, as a file does: after blanks and comments comes its key, or JSON's brace. */
    private static final Pattern WHOLE = Pattern.compile("\\s*+(?:\\{|\"?pghush\\b)", Pattern.CASE_INSENSITIVE);

    private Hocon() {}

    /**
     * Reads {@code rules}, {@code mutes}, {@code mode}, {@code summary} and {@code session-override}, with or without a
     * {@code pghush} block around them. What is left out has its default, so an empty text gives the default rules.
     *
     * @throws IllegalArgumentException with a line for each mistake. Any other setting is one, since it would not apply.
     */
    public static RuleSet rules(String hocon) {
        try {
            String text = Repair.of(hocon, ORIGIN);
            String file = WHOLE.matcher(text).lookingAt() ? text : "pghush {" + text + "\n}";
            Problems problems = new Problems();
            Block root = new Block(ConfigFile.read(file, ORIGIN, System.getenv(), problems), problems, path -> null);
            RuleSet rules = RuleReader.ruleSet(root);
            root.finish();
            problems.throwIfAny();
            return rules;
        } catch (ConfigException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }
}
