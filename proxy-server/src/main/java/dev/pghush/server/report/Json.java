package dev.pghush.server.report;

import com.fasterxml.jackson.jr.ob.JSON;
import com.fasterxml.jackson.jr.ob.JacksonJrExtension;
import com.fasterxml.jackson.jr.ob.api.ExtensionContext;
import dev.pghush.rules.internal.text.Printable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Writes and reads the API's records. A component {@code siteId} is the member {@code site_id}. */
public final class Json {
    /** A record lacks a member, as it does when an older program wrote it. */
    public static final class Incomplete extends IOException {
        private static final long serialVersionUID = 1;

        Incomplete(String member) {
            super("\"" + member + "\" is missing");
        }
    }

    private static final int PIECE = 4096;

    private static final JSON RECORDS = JSON.builder()
            .register(new JacksonJrExtension() {
                @Override
                protected void register(ExtensionContext context) {
                    context.insertProvider(new RecordCodec.Provider());
                }
            })
            .build();

    private Json() {}

    /** A record on one line, with nothing in it that a terminal would obey. */
    public static String text(Record value) {
        return String.join("", pieces(value));
    }

    /** The same in short pieces, which a small heap holds more easily than one long text. */
    public static List<String> pieces(Record value) {
        List<String> pieces = new ArrayList<>();
        StringBuilder piece = new StringBuilder();
        try {
            RECORDS.write(value, new Writer() {
                @Override
                public void write(char[] text, int start, int length) {
                    piece.append(text, start, length);
                    if (piece.length() >= PIECE && !Character.isHighSurrogate(piece.charAt(piece.length() - 1))) {
                        close();
                    }
                }

                @Override
                public void flush() {}

                @Override
                public void close() {
                    pieces.add(Printable.of(piece.toString()));
                    piece.setLength(0);
                }
            });
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return pieces;
    }

    /** The members of a record, by their names in JSON. */
    public static Map<String, Object> members(Record value) {
        try {
            return RECORDS.mapFrom(text(value));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Reads a record from a string or a stream. Members that it does not know are skipped. */
    public static <T extends Record> T read(Class<T> type, Object source) throws IOException {
        return RECORDS.beanFrom(type, source);
    }
}
