package dev.pghush.core.internal.sql;

import dev.pghush.core.internal.sql.Command.Kind;
import dev.pghush.core.internal.sql.SqlLexer.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the {@link Command}s among the tokens of some SQL. */
final class CommandReader {
    private static final int MAX_COMMANDS = 32;
    private static final int MAX_SETTING = 100;
    private static final String NAME = "(?<name>pghush ?\\. ?mode|client_min_messages)";

    // These see the tokens in lower case and without quotes, with a space behind each.
    private static final Pattern SET =
            Pattern.compile("set (?:session |(?<local>local ))?" + NAME + " (?:=|to) (?<value>\\w*)\\$? ");
    private static final Pattern RESET = Pattern.compile("reset " + NAME + " ");
    private static final Pattern SET_CONFIG = Pattern.compile("set_config \\( " + NAME
            + " , (?<value>\\S*) (?:: : \\w+ )?, (?:(?<local>t|true|on)|\\S+) (?:: : \\w+ )?\\) ");

    final List<Command> found = new ArrayList<>(0);

    /** The tokens of a SET, a RESET or a call of {@code set_config}. */
    private final StringBuilder setting = new StringBuilder();

    // The command at hand: its place in the SQL, its first word, and how many tokens it has had.
    private int index;
    private Keyword verb = Keyword.OTHER;
    private int tokens;
    private Keyword previous = Keyword.OTHER;
    private long name;
    private @Nullable Kind kind;

    // Whether it has had a SET, and behind that an = or a TO.
    private boolean sets;
    private boolean inValue;

    /** Whether this is the body of a function in SQL's own syntax, whose semicolons end no command. */
    private boolean atomic;

    private boolean afterSemicolon;

    void start() {
        found.clear();
        setting.setLength(0);
        index = tokens = 0;
        atomic = sets = inValue = false;
        kind = null;
    }

    /** Whether the SQL had a single command. */
    boolean single() {
        return index == 1;
    }

    /** Whether the command at hand is a DO. */
    boolean inDoBlock() {
        return tokens > 0 && verb == Keyword.DO;
    }

    /** Takes a token at a depth of brackets, and returns whether it is a name that stands for a value: that of a savepoint, a
     * cursor or a prepared statement, or a setting's value without quotes. */
    boolean token(Token token, Keyword word, SqlLexer lexer, int depth) {
        boolean semicolon = token == Token.SYMBOL && lexer.text()[0] == ';';
        if (word == Keyword.ATOMIC && depth == 0 && tokens > 0 && verb == Keyword.CREATE && previous == Keyword.BEGIN) {
            atomic = true;
        } else if (word == Keyword.END && (afterSemicolon || previous == Keyword.ATOMIC)) {
            atomic = false;
        }
        afterSemicolon = semicolon;
        if (semicolon && depth == 0 && !atomic) {
            finish();
            return false;
        }
        verb = tokens == 0 ? word : verb;
        if (verb == Keyword.SET
                || verb == Keyword.RESET
                || (verb == Keyword.SELECT && (word == Keyword.SET_CONFIG || !setting.isEmpty()))) {
            inSetting(token, lexer);
        }
        boolean named = tokens > 0 && (token == Token.WORD || token == Token.QUOTED_NAME) && isName(word, lexer.hash());
        if (verb == Keyword.SET || verb == Keyword.ALTER) {
            sets |= word == Keyword.SET;
            inValue |= sets && (word == Keyword.TO || (token == Token.SYMBOL && lexer.text()[0] == '='));
        }
        previous = word;
        tokens++;
        return named;
    }

    /** The command at hand has ended. */
    void finish() {
        if (tokens == 0) {
            return;
        }
        if (verb == Keyword.RESET && previous == Keyword.ALL) {
            add(Kind.RESET_ALL, false);
        } else if (!setting.isEmpty()) {
            matchSetting(verb == Keyword.RESET ? RESET : SET);
        } else if (kind != null) {
            add(kind, false);
        }
        kind = null;
        sets = inValue = false;
        name = tokens = 0;
        index++;
    }

    /** Notes a command of this kind at the present place. */
    void add(Kind what, boolean local) {
        if (found.size() <= MAX_COMMANDS) {
            found.add(new Command(index, found.size() < MAX_COMMANDS ? what : Kind.TOO_MANY, name, local));
        }
    }

    private boolean isName(Keyword word, long hash) {
        switch (verb) {
            case PREPARE, EXECUTE, DECLARE -> {
                if (tokens == 1 && word != Keyword.TRANSACTION) {
                    kind = verb == Keyword.PREPARE
                            ? Kind.PREPARE
                            : verb == Keyword.EXECUTE ? Kind.EXECUTE : Kind.DECLARE;
                    name = hash;
                    return true;
                }
                kind = kind == Kind.DECLARE && previous == Keyword.WITH && word == Keyword.HOLD
                        ? Kind.DECLARE_WITH_HOLD
                        : kind;
                return false;
            }
            case FETCH, MOVE, CLOSE, DEALLOCATE -> {
                // The name is the last word. The server's tag tells of CLOSE ALL and DEALLOCATE ALL.
                kind = verb == Keyword.CLOSE ? Kind.CLOSE : verb == Keyword.DEALLOCATE ? Kind.DEALLOCATE : Kind.FETCH;
                name = hash;
                return word == Keyword.OTHER;
            }
            case SAVEPOINT, RELEASE, ROLLBACK -> {
                kind = word == Keyword.TO ? Kind.ROLLBACK_TO_SAVEPOINT : kind;
                return word == Keyword.OTHER;
            }
            case UPDATE, DELETE -> {
                // As in WHERE CURRENT OF.
                return previous == Keyword.OF;
            }
            default -> {
                return inValue;
            }
        }
    }

    private void inSetting(Token token, SqlLexer lexer) {
        if (setting.length() < MAX_SETTING) {
            setting.append(token == Token.PARAMETER ? "$" : "");
            for (int i = 0; i < lexer.length(); i++) {
                setting.append(Character.toLowerCase((char) (lexer.text()[i] & 0xff)));
            }
            setting.append(' ');
        }
        if (verb == Keyword.SELECT && token == Token.SYMBOL && lexer.text()[0] == ')') {
            matchSetting(SET_CONFIG);
        }
    }

    @SuppressWarnings("ReferenceEquality") // The patterns are constants.
    private void matchSetting(Pattern form) {
        // Many applications set something in each transaction, and that must allocate nothing.
        Matcher match =
                setting.indexOf("pghush") >= 0 || setting.indexOf("client_min") >= 0 ? form.matcher(setting) : null;
        if (match != null && match.matches()) {
            String value = form == RESET ? "default" : match.group("value");
            boolean local = form != RESET && match.group("local") != null;
            boolean reset = value.equals("default") || (form == SET_CONFIG && value.equals("null"));
            if (match.group("name").startsWith("client")) {
                add(reset ? Kind.RESET_LEVEL : Kind.SET_LEVEL, local);
            } else if (!value.startsWith("$")) {
                add(reset ? Kind.RESET_MODE : value.matches("observe|off") ? Kind.OBSERVE : Kind.ENFORCE, local);
            }
        }
        setting.setLength(0);
    }
}
