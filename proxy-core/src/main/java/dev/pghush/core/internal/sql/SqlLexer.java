package dev.pghush.core.internal.sql;

import dev.pghush.core.policy.Hash;
import org.jspecify.annotations.Nullable;

/**
 * Cuts SQL into tokens as PostgreSQL does. The SQL may come in any pieces and be of any length, and the lexer holds only
 * the start of the token at hand. It takes any bytes, and allocates nothing.
 */
public final class SqlLexer {
    /** What a token is. An operator of several characters is as many symbols. */
    public enum Token {
        WORD,
        QUOTED_NAME,
        STRING,
        NUMBER,
        PARAMETER,
        SYMBOL
    }

    /** Hears of each token as it ends, and may ask the lexer about it. */
    public interface Listener {
        /** The next token. */
        void token(Token token);

        /** The next byte of a block comment. Its last star comes too, but no slash of its own. */
        default void comment(byte next) {}

        /** That comment has ended. */
        default void commentEnds() {}
    }

    /** The server looks at no more of a name than this. */
    public static final int NAME_BYTES = 63;

    /** The hash of the empty name, which the unnamed statement and the unnamed portal have. */
    public static final long EMPTY_NAME = Hash.EMPTY;

    /** Stands for any byte of a character outside ASCII. */
    private static final char FOREIGN = 0x80;

    /** What each byte means within a word, which is its lower case, or 0 if it ends the word. */
    private static final byte[] IN_WORD = new byte[256];

    static {
        for (char c = 0; c < IN_WORD.length; c++) {
            boolean within = c >= FOREIGN || letter(c) || digit(c) || c == '$';
            IN_WORD[c] = (byte) (!within ? 0 : c >= 'A' && c <= 'Z' ? c | 0x20 : c);
        }
    }

    private enum State {
        BETWEEN,
        WORD,
        NUMBER,
        PARAMETER,
        /** Behind a symbol that may begin a comment or a number. */
        SYMBOL,
        LINE_COMMENT,
        COMMENT,
        QUOTED,
        /** Behind a quote, which ends the token unless it is doubled. */
        QUOTE,
        OPENING_TAG,
        DOLLAR_QUOTED,
        CLOSING_TAG
    }

    private final Listener listener;
    private final boolean keepsDigits;
    private Dialect dialect = Dialect.USUAL;
    private boolean hidesAscii;
    private State state = State.BETWEEN;
    private char previous;
    private boolean afterLeadByte;
    private boolean doubtful;
    private @Nullable SqlLexer body;

    // The token at hand.
    private final byte[] text = new byte[NAME_BYTES];
    private int length;
    private long hash;
    private boolean spaced;

    // Within quotes: which, whether an E stood before them, and the run of backslashes that has just passed.
    private char quote;
    private boolean prefixed;
    private boolean escaped;
    private boolean hasQuote;
    private int backslashes;
    private boolean backslashesAfterForeign;

    private int commentDepth;
    private long openingTag;
    private long closingTag;

    /** Makes a lexer. Without {@code keepsDigits}, words and strings that differ only in their digits are the same. */
    public SqlLexer(Listener listener, boolean keepsDigits) {
        this.listener = listener;
        this.keepsDigits = keepsDigits;
    }

    /** Adds a byte to the hash of a name. */
    public static long addToName(long name, int next) {
        return (name ^ (next & 0xff)) * 0x100000001b3L;
    }

    /** Turns to other SQL. */
    public void start(Dialect next) {
        if (!next.equals(dialect)) {
            dialect = next;
            hidesAscii = next.hidesAscii();
        }
        state = State.BETWEEN;
        afterLeadByte = doubtful = spaced = false;
        body = null;
    }

    /** Reads the next piece. */
    public void read(byte[] bytes, int from, int to) {
        boolean plain = keepsDigits && !hidesAscii;
        for (int at = from; at < to; ) {
            read(bytes[at++]);
            if (plain && state == State.WORD) {
                at = restOfWord(bytes, at, to);
            } else if (plain && state == State.QUOTED && backslashes == 0 && body == null) {
                at = restOfQuotes(bytes, at, to);
            }
        }
    }

    /** Ends the SQL, and returns whether all its quotes were closed. */
    public boolean finish() {
        read((byte) '\n');
        if (state == State.QUOTED || state == State.DOLLAR_QUOTED) {
            end(state == State.QUOTED && quote == '"' ? Token.QUOTED_NAME : Token.STRING);
            return false;
        }
        return true;
    }

    /** Has the content of the coming strings read as SQL by another lexer, or by none. */
    void readStringsWith(@Nullable SqlLexer inner) {
        body = inner;
        if (inner != null) {
            inner.start(dialect);
        }
    }

    /** The first bytes of the token, without quotes. The array is the lexer's own. */
    public byte[] text() {
        return text;
    }

    /** How many bytes of {@link #text} are the token's. */
    public int length() {
        return length;
    }

    /** A hash of the token. That of a word is the hash of the name in lower case, which is what the word means. */
    long hash() {
        return hash;
    }

    /** Whether a quoted token has a quote of its own in it. */
    boolean hasQuote() {
        return hasQuote;
    }

    /** Whether white space or a comment stood before the token. */
    public boolean spaced() {
        return spaced;
    }

    /**
     * Whether a string may have ended elsewhere than it seemed, so that what follows could be its content. That is so for
     * a quote in a string that nobody doubled, and where the dialect decides, since a pipeline may just be changing it.
     */
    public boolean doubtful() {
        return doubtful;
    }

    // Most bytes lie within a word or within quotes, and change no state. These two take a run of them, and say where
    // it ends.
    private int restOfWord(byte[] bytes, int from, int to) {
        int end = Math.min(to, from + NAME_BYTES - length);
        long sum = hash;
        int at = from;
        for (; at < end && IN_WORD[bytes[at] & 0xff] != 0; at++) {
            sum = addToName(sum, IN_WORD[bytes[at] & 0xff]);
        }
        keepRun(bytes, from, at, sum);
        return at;
    }

    private int restOfQuotes(byte[] bytes, int from, int to) {
        int end = quote == '"' ? Math.min(to, from + NAME_BYTES - length) : to;
        long sum = hash;
        int at = from;
        for (; at < end && bytes[at] != quote && bytes[at] != '\\'; at++) {
            sum = addToName(sum, bytes[at]);
        }
        previous = at == from ? previous : bytes[at - 1] < 0 ? FOREIGN : (char) bytes[at - 1];
        keepRun(bytes, from, at, sum);
        return at;
    }

    private void keepRun(byte[] bytes, int from, int to, long hashWithRun) {
        int kept = Math.min(to - from, NAME_BYTES - length);
        System.arraycopy(bytes, from, text, length, kept);
        length += kept;
        hash = hashWithRun;
    }

    private void read(byte raw) {
        char c = raw < 0 ? FOREIGN : (char) raw;
        if (hidesAscii) {
            // No second byte is below a digit, so a broken character cannot swallow a quote.
            boolean second = afterLeadByte && c >= '0';
            afterLeadByte = !second && c == FOREIGN && dialect.leads(raw);
            c = second ? FOREIGN : c;
        }
        switch (state) {
            case BETWEEN -> begin(c, raw);
            case WORD -> inWord(c, raw);
            case NUMBER, PARAMETER -> inNumber(c, raw);
            case SYMBOL -> afterSymbol(c, raw);
            case LINE_COMMENT -> state = c == '\n' || c == '\r' ? State.BETWEEN : state;
            case COMMENT -> inComment(c, raw);
            case QUOTED -> inQuotes(c, raw);
            case QUOTE -> afterQuote(c, raw);
            case OPENING_TAG -> inOpeningTag(c, raw);
            case DOLLAR_QUOTED, CLOSING_TAG -> inDollarQuotes(c, raw);
        }
    }

    private void begin(char c, byte raw) {
        length = 0;
        hash = EMPTY_NAME;
        previous = c;
        if (c <= ' ') {
            spaced = true;
        } else if (letter(c)) {
            state = State.WORD;
            inWord(c, raw);
        } else if (digit(c)) {
            state = State.NUMBER;
        } else if (c == '\'' || c == '"') {
            openQuotes(c, false);
        } else if (c == '$') {
            state = State.OPENING_TAG;
            openingTag = EMPTY_NAME;
        } else {
            keep(raw, raw);
            state = State.SYMBOL;
            if (c != '-' && c != '/' && c != '.') {
                end(Token.SYMBOL);
            }
        }
    }

    private void inWord(char c, byte raw) {
        if (IN_WORD[c] != 0) {
            if (length < NAME_BYTES) {
                keep(raw, c == FOREIGN ? raw : IN_WORD[c]);
            }
        } else if (c == '\'' && length == 1 && "ebxn".indexOf(text[0] | 0x20) >= 0) {
            openQuotes(c, (text[0] | 0x20) == 'e');
        } else {
            end(Token.WORD);
            begin(c, raw);
        }
    }

    /** Letters belong to a number, as in 0x1F and 1e-5. */
    private void inNumber(char c, byte raw) {
        if (state == State.PARAMETER && digit(c)) {
            keep(raw, raw);
        } else if (state == State.NUMBER
                && (letter(c) || digit(c) || c == '.' || ((c == '-' || c == '+') && (previous | 0x20) == 'e'))) {
            previous = c;
        } else {
            // In 0xE--, the minus that was taken for a sign has begun a comment.
            doubtful |= state == State.NUMBER && c == '-' && previous == '-';
            end(state == State.NUMBER ? Token.NUMBER : Token.PARAMETER);
            begin(c, raw);
        }
    }

    private void afterSymbol(char c, byte raw) {
        if (previous == '-' && c == '-') {
            state = State.LINE_COMMENT;
            spaced = true;
        } else if (previous == '/' && c == '*') {
            state = State.COMMENT;
            spaced = true;
            commentDepth = 1;
            previous = ' ';
        } else if (previous == '.' && digit(c)) {
            begin(c, raw);
        } else {
            end(Token.SYMBOL);
            begin(c, raw);
        }
    }

    private void inComment(char c, byte raw) {
        int change = previous == '/' && c == '*' ? 1 : previous == '*' && c == '/' ? -1 : 0;
        previous = change == 0 ? c : ' ';
        commentDepth += change;
        if (commentDepth > 0) {
            listener.comment(raw);
        } else {
            state = State.BETWEEN;
            listener.commentEnds();
        }
    }

    private void openQuotes(char c, boolean withEscapes) {
        state = State.QUOTED;
        quote = previous = c;
        prefixed = withEscapes;
        escaped = hasQuote = false;
        length = backslashes = 0;
        hash = EMPTY_NAME;
    }

    private void inQuotes(char c, byte raw) {
        if (c == '\'' && quote == '\'' && backslashes > 0) {
            doubtful |= backslashesAfterForeign || (!prefixed && backslashes % 2 == 1);
        }
        backslashesAfterForeign = backslashes > 0 ? backslashesAfterForeign : previous == FOREIGN;
        backslashes = raw == '\\' ? backslashes + 1 : 0;
        previous = c;
        if (c == quote && !escaped) {
            state = State.QUOTE;
        } else {
            escaped = !escaped && c == '\\' && quote == '\'' && (prefixed || dialect.backslashEscapes());
            content(raw);
        }
    }

    private void afterQuote(char c, byte raw) {
        if (c == quote) {
            state = State.QUOTED;
            hasQuote = true;
            content(raw);
        } else {
            doubtful |= quote == '\'' && (letter(c) || digit(c));
            end(quote == '\'' ? Token.STRING : Token.QUOTED_NAME);
            begin(c, raw);
        }
    }

    private void inOpeningTag(char c, byte raw) {
        if (c == '$') {
            state = State.DOLLAR_QUOTED;
            quote = c;
        } else if (digit(c) && openingTag == EMPTY_NAME) {
            state = State.PARAMETER;
            keep(raw, raw);
        } else if (letter(c) || digit(c)) {
            openingTag = addToName(openingTag, raw);
        } else {
            doubtful = true;
            end(Token.STRING);
            begin(c, raw);
        }
    }

    private void inDollarQuotes(char c, byte raw) {
        if (c == '$' && state == State.CLOSING_TAG && closingTag == openingTag) {
            end(Token.STRING);
            return;
        } else if (c == '$') {
            state = State.CLOSING_TAG;
            closingTag = EMPTY_NAME;
        } else if (state == State.CLOSING_TAG && (letter(c) || digit(c))) {
            closingTag = addToName(closingTag, raw);
        } else {
            state = State.DOLLAR_QUOTED;
        }
        content(raw);
    }

    private void content(byte raw) {
        if (quote != '"' || length < NAME_BYTES) {
            keep(raw, raw);
        }
        if (body != null && quote != '"') {
            body.read(raw);
        }
    }

    private void keep(byte shown, int meant) {
        if (keepsDigits || !digit((char) shown)) {
            hash = addToName(hash, meant);
            if (length < NAME_BYTES) {
                text[length++] = shown;
            }
        }
    }

    private void end(Token token) {
        state = State.BETWEEN;
        listener.token(token);
        spaced = false;
    }

    private static boolean letter(char c) {
        return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == FOREIGN;
    }

    private static boolean digit(char c) {
        return c >= '0' && c <= '9';
    }
}
