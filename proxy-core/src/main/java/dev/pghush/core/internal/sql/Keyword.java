package dev.pghush.core.internal.sql;

import static java.util.Objects.requireNonNullElse;

import io.netty.util.collection.LongObjectHashMap;
import java.util.Locale;

/** The words of SQL that matter here. */
enum Keyword {
    /** Any other word, or no word. */
    OTHER,
    // Commands.
    SELECT,
    UPDATE,
    DELETE,
    CREATE,
    ALTER,
    BEGIN,
    SET,
    RESET,
    DO,
    PREPARE,
    EXECUTE,
    DEALLOCATE,
    DECLARE,
    FETCH,
    MOVE,
    CLOSE,
    SAVEPOINT,
    RELEASE,
    ROLLBACK,
    // What stands in those commands beside a name.
    ABSOLUTE,
    ALL,
    AND,
    BACKWARD,
    CHAIN,
    FIRST,
    FORWARD,
    FROM,
    HOLD,
    LAST,
    NEXT,
    NO,
    OF,
    PREPARED,
    PRIOR,
    RELATIVE,
    TO,
    TRANSACTION,
    WITH,
    WORK,
    // Values and their lists.
    IN,
    ARRAY,
    VALUES,
    NULL,
    TRUE,
    FALSE,
    DEFAULT,
    CAST,
    DATE,
    TIMESTAMP,
    TIMESTAMPTZ,
    INTERVAL,
    UUID,
    IS,
    NOT,
    // The body of a function, and settings.
    ATOMIC,
    END,
    LOCAL,
    SET_CONFIG,
    CLIENT_MIN_MESSAGES,
    // What comes before the wording of a notice, in PL/pgSQL and the other languages.
    RAISE,
    ELOG,
    NOTICE,
    WARNING,
    INFO;

    private static final LongObjectHashMap<Keyword> BY_HASH = new LongObjectHashMap<>(256);

    static {
        for (Keyword word : values()) {
            BY_HASH.put(
                    word.name()
                            .toLowerCase(Locale.ROOT)
                            .chars()
                            .asLongStream()
                            .reduce(SqlLexer.EMPTY_NAME, (hash, c) -> SqlLexer.addToName(hash, (int) c)),
                    word);
        }
    }

    /** Whether a value may follow, as in {@code date '2020-01-01'}. */
    boolean beginsValue() {
        return switch (this) {
            case CAST, DATE, TIMESTAMP, TIMESTAMPTZ, INTERVAL, UUID -> true;
            default -> false;
        };
    }

    /** The keyword that a lexer has just read. */
    static Keyword of(SqlLexer.Token token, SqlLexer lexer) {
        return token == SqlLexer.Token.WORD ? requireNonNullElse(BY_HASH.get(lexer.hash()), OTHER) : OTHER;
    }
}
