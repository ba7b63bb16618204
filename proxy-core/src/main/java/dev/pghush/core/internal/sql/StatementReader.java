package dev.pghush.core.internal.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.core.internal.sql.SqlLexer.Token;
import dev.pghush.core.policy.Hash;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads the SQL of one message, piece by piece, into a {@link Statement}. Values become question marks, and a list of them
 * is the same whatever its length. Nothing is allocated for a statement that the cache knows.
 */
public final class StatementReader implements SqlLexer.Listener {
    /** About how much heap it takes. */
    public static final int HEAP_BYTES = 1536;

    private static final int AS_SENT_BYTES = 512;
    private static final int NONE = -1;

    private final SqlLexer lexer = new SqlLexer(this, true);
    private final CommandReader commands = new CommandReader();
    private final DoBlockHash doBlock = new DoBlockHash(commands);
    private final SqlExcerpt text = new SqlExcerpt();
    private final CommentTags tags = new CommentTags();
    private long id;

    // Where the text must end if a quote is left open, and where it must end in any case.
    private int plainLength;
    private int certainLength;

    private byte @Nullable [] asSent;
    private int asSentLength;

    // The token before this one: a keyword, a symbol or neither.
    private Keyword previousWord = Keyword.OTHER;
    private int previousSymbol;

    /** A symbol that may turn out not to count: a number's minus, the comma between two rows, or a last semicolon. */
    private int held;

    private boolean heldSpaced;

    // Depths of brackets: the present one, that of an IN or an ARRAY which has just opened or is being folded,
    // that of the innermost bracket shown in it, and that of VALUES.
    private int depth;
    private int listDepth;
    private int foldedDepth;
    private int rowsDepth;
    private boolean inLaterRow;

    /** The id of some SQL, as a session in the usual dialect would have it. */
    public static long idOf(String sql) {
        StatementReader reader = of(sql);
        reader.finish();
        return reader.id;
    }

    /** The statement of some SQL, likewise. */
    public static Statement statementOf(String sql, StatementCache cache) {
        return of(sql).finish(cache, UTF_8);
    }

    private static StatementReader of(String sql) {
        StatementReader reader = new StatementReader();
        byte[] bytes = sql.getBytes(UTF_8);
        reader.start(Dialect.USUAL, false);
        reader.read(bytes, 0, bytes.length);
        return reader;
    }

    /** Turns to other SQL. {@code withLiterals} asks for {@link Statement#asSent}. */
    public void start(Dialect dialect, boolean withLiterals) {
        lexer.start(dialect);
        commands.start();
        doBlock.start();
        text.clear();
        tags.clear();
        id = Hash.EMPTY;
        asSent = !withLiterals ? null : asSent != null ? asSent : new byte[AS_SENT_BYTES];
        previousWord = Keyword.OTHER;
        asSentLength = previousSymbol = held = depth = 0;
        plainLength = certainLength = listDepth = foldedDepth = rowsDepth = NONE;
        inLaterRow = false;
    }

    /** Reads the next piece. */
    public void read(byte[] bytes, int from, int to) {
        if (asSent != null) {
            int kept = Math.min(to - from, AS_SENT_BYTES - asSentLength);
            System.arraycopy(bytes, from, asSent, asSentLength, kept);
            asSentLength += kept;
        }
        lexer.read(bytes, from, to);
    }

    /** Ends the SQL, and returns its statement: from the cache, or else a new one, which the cache gets. */
    public Statement finish(StatementCache cache, Charset charset) {
        finish();
        long key = tags.addTo(Hash.add(Hash.add(id, certainLength), charset.hashCode()));
        for (int i = 0; i < commands.found.size(); i++) {
            Command command = commands.found.get(i);
            key = Hash.add(
                    Hash.add(Hash.add(key, command.name()), command.kind().ordinal()),
                    2L * command.index() + (command.local() ? 1 : 0));
        }
        for (int i = 0; asSent != null && i < asSentLength; i++) {
            key = SqlLexer.addToName(key, asSent[i]);
        }
        Statement known = cache.find(key);
        return known != null ? known : cache.add(statement(key, charset));
    }

    @Override
    public void token(Token token) {
        Keyword word = Keyword.of(token, lexer);
        int symbol = token == Token.SYMBOL ? lexer.text()[0] : 0;
        depth = Math.max(0, depth - (closes(symbol) ? 1 : 0));
        boolean value = commands.token(token, word, lexer, depth) || isValue(token, word);
        if (plainLength == NONE && (token == Token.STRING || symbol == ';')) {
            plainLength = text.length();
        }
        if (certainLength == NONE && lexer.doubtful()) {
            certainLength = text.length();
        }
        if (!folds(word, symbol, value)) {
            show(token, symbol, value);
        }
        if (word == Keyword.DO || symbol == ';') {
            lexer.readStringsWith(commands.inDoBlock() ? doBlock.lexer : null);
        }
        depth += opens(symbol) ? 1 : 0;
        previousWord = word;
        previousSymbol = symbol;
    }

    @Override
    public void comment(byte next) {
        tags.read(next);
    }

    @Override
    public void commentEnds() {
        tags.commentEnds();
    }

    private void finish() {
        if (!lexer.finish()) {
            // One of the quotes is wrong, and it may be the first.
            certainLength = plainLength != NONE ? plainLength : 0;
        }
        commands.finish();
        id = Hash.add(id, doBlock.hash);
    }

    private Statement statement(long key, Charset charset) {
        String shown = certainLength == NONE ? text.text(charset) : text.start(certainLength, charset);
        return new Statement(
                key,
                id,
                shown,
                certainLength == NONE ? tags.tags(charset) : Map.of(),
                List.copyOf(commands.found),
                commands.single(),
                asSent == null ? null : new String(asSent, 0, asSentLength, charset));
    }

    private boolean isValue(Token token, Keyword word) {
        return switch (word) {
            case NULL, TRUE, FALSE -> previousWord != Keyword.IS && previousWord != Keyword.NOT;
            case DEFAULT -> rowsDepth != NONE;
            default -> token == Token.STRING || token == Token.NUMBER || token == Token.PARAMETER;
        };
    }

    /** Whether the token is in a part of a list that does not count: the values of IN and ARRAY, or a later row of VALUES. */
    private boolean folds(Keyword word, int symbol, boolean value) {
        if (inLaterRow) {
            inLaterRow = depth > rowsDepth;
            return true;
        } else if (foldedDepth != NONE) {
            boolean leaves = depth < foldedDepth;
            foldedDepth = !leaves ? foldedDepth : depth > listDepth ? depth : NONE;
            listDepth = foldedDepth == NONE ? NONE : listDepth;
            return !leaves;
        } else if (listDepth != NONE && (value || symbol == '-' || word.beginsValue())) {
            foldedDepth = depth;
            id = Hash.add(id, '.');
            for (int dot = 0; dot < 3; dot++) {
                text.add('.');
            }
            return true;
        } else if (depth == rowsDepth && held == ',' && symbol == '(') {
            held = 0;
            inLaterRow = true;
            return true;
        }
        boolean beginsList = previousWord == Keyword.IN || previousWord == Keyword.ARRAY;
        listDepth = !opens(symbol) ? NONE : beginsList ? depth : listDepth;
        boolean inRows = depth > rowsDepth || (depth == rowsDepth && (symbol == '(' || symbol == ')' || symbol == ','));
        rowsDepth = word == Keyword.VALUES ? depth : inRows ? rowsDepth : NONE;
        return false;
    }

    private void show(Token token, int symbol, boolean value) {
        boolean spaced = lexer.spaced();
        if (held == '-' && token == Token.NUMBER) {
            spaced = heldSpaced;
        } else if (held != 0 && !(held == ';' && symbol == ';')) {
            addSymbol(held, heldSpaced);
        }
        held = 0;
        if (symbol == ';'
                || (symbol == ',' && depth == rowsDepth)
                || (symbol == '-' && previousSymbol != 0 && !closes(previousSymbol))) {
            held = symbol;
            heldSpaced = spaced;
        } else if (value || symbol != 0) {
            addSymbol(value ? '?' : symbol, spaced);
        } else {
            addName(token == Token.QUOTED_NAME, spaced);
        }
    }

    private void addSymbol(int symbol, boolean spaced) {
        id = Hash.add(id, symbol);
        space(spaced);
        text.add(symbol);
    }

    private void addName(boolean quoted, boolean spaced) {
        id = Hash.add(id, lexer.hash());
        space(spaced);
        if (quoted) {
            text.add('"');
        }
        if (quoted && lexer.hasQuote()) {
            for (int i = 0; i < lexer.length(); i++) {
                if (lexer.text()[i] == '"') {
                    text.add('"');
                }
                text.add(lexer.text()[i]);
            }
        } else {
            text.add(lexer.text(), lexer.length());
        }
        if (quoted) {
            text.add('"');
        }
    }

    private void space(boolean wanted) {
        if (wanted && text.length() > 0) {
            text.add(' ');
        }
    }

    private static boolean opens(int symbol) {
        return symbol == '(' || symbol == '[';
    }

    private static boolean closes(int symbol) {
        return symbol == ')' || symbol == ']';
    }
}
