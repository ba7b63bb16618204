package dev.pghush.rules.internal.template;

import com.google.re2j.Pattern;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes a pattern for the wording of a template. A value can have been the same in every message so far, so it leaves
 * out all that looks like one: whatever is in quotes or brackets, has a digit, or is an address or a path.
 */
public final class ConstantWords {
    private static final String ANYTHING = "(?s:.*)";

    private ConstantWords() {}

    /** A regular expression that every message of an encoded template has, or an empty text if it has no such words. */
    public static String regex(String encoded) {
        Tokens tokens = new Tokens().read(encoded);
        List<String> phrases = new ArrayList<>();
        StringBuilder phrase = new StringBuilder("^");
        boolean hasWord = false;
        int depth = 0;
        int phrasesBeforeText = -1;
        boolean quoted = false;
        for (int i = 0; i < tokens.count(); i++) {
            String text = tokens.text(i);
            if (depth == 0 && ")]}".contains(text) && phrasesBeforeText >= 0) {
                // Its opening bracket is within a placeholder, so what came since is part of that value.
                phrases.subList(phrasesBeforeText, phrases.size()).clear();
                hasWord = false;
                depth = 1;
            }
            depth += "([{".contains(text) ? 1 : 0;
            boolean quote = "\"'\u00ab\u00bb".contains(text);
            Placeholder kind = tokens.kind(i);
            if (depth == 0 && !quoted && kind != null && !Placeholder.anyText(kind)) {
                // Where a number belongs, another line's words do not match.
                phrase.append(kind.regex);
            } else if (depth == 0 && !quoted && !quote && kind == null && wording(tokens, i)) {
                phrase.append(Pattern.quote(text));
                hasWord |= tokens.word(i);
            } else {
                if (hasWord) {
                    phrases.add(phrase.toString());
                }
                phrase.setLength(0);
                hasWord = false;
            }
            depth -= depth > 0 && ")]}".contains(text) ? 1 : 0;
            quoted ^= quote;
            phrasesBeforeText = Placeholder.anyText(kind) ? phrases.size() : phrasesBeforeText;
        }
        if (hasWord) {
            phrases.add(phrase + "$");
        }
        return String.join(ANYTHING, phrases);
    }

    private static boolean wording(Tokens tokens, int token) {
        return !tokens.word(token)
                || tokens.text(token).chars().noneMatch(c -> Character.isDigit(c) || "@./\\".indexOf(c) >= 0);
    }
}
