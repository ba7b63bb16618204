package dev.pghush.core.internal.traffic;

import java.util.Locale;
import org.postgresql.core.PgMessageType;

/** What a byte is for. The first seven are those of {@link Parts}. */
enum Part {
    VALUES,
    ROW_FRAMING,
    DESCRIPTION,
    COPY,
    NOTICE,
    ERROR,
    OTHER,
    STARTUP,
    NOTIFICATION;

    static final int COUNT = values().length;

    /** The name as metrics spell it. */
    final String label = name().toLowerCase(Locale.ROOT);

    /** That of a message after the start-up. A row's values are told from its framing later. */
    static Part of(byte type) {
        return switch (type) {
            case PgMessageType.DATA_ROW_RESPONSE -> ROW_FRAMING;
            case PgMessageType.ROW_DESCRIPTION_RESPONSE,
                    PgMessageType.PARAMETER_DESCRIPTION_RESPONSE,
                    PgMessageType.NO_DATA_RESPONSE -> DESCRIPTION;
            case PgMessageType.COPY_DATA,
                    PgMessageType.COPY_DONE,
                    PgMessageType.COPY_IN_RESPONSE,
                    PgMessageType.COPY_OUT_RESPONSE,
                    PgMessageType.COPY_BOTH_RESPONSE -> COPY;
            case PgMessageType.NOTICE_RESPONSE -> NOTICE;
            case PgMessageType.ERROR_RESPONSE -> ERROR;
            case PgMessageType.ASYNCHRONOUS_NOTICE -> NOTIFICATION;
            default -> OTHER;
        };
    }
}
