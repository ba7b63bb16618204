package dev.pghush.server.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.jr.ob.JSON;
import com.fasterxml.jackson.jr.ob.JacksonJrExtension;
import com.fasterxml.jackson.jr.ob.api.ExtensionContext;
import com.fasterxml.jackson.jr.ob.api.ReaderWriterModifier;
import com.fasterxml.jackson.jr.ob.impl.BeanPropertyIntrospector;
import com.fasterxml.jackson.jr.ob.impl.JSONReader;
import com.fasterxml.jackson.jr.ob.impl.JSONWriter;
import com.fasterxml.jackson.jr.ob.impl.POJODefinition;
import dev.pghush.rules.internal.text.Printable;
import java.io.FilterWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.UncheckedIOException;
import java.lang.reflect.RecordComponent;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes and reads the API's records. A component {@code siteId} is the member {@code site_id}.
 *
 * <p>jackson-jr reads and writes records, but neither renames members nor insists on them, so this class adds those two.
 * jackson-databind does both, but with it {@code pghush top} took 1.6 s of CPU for 1.0 s, and a proxy in 128 MiB took 6 MB more.
 */
public final class Json {
    /** A record lacks a member, as it does when an older program wrote it. */
    public static final class Incomplete extends IOException {
        private static final long serialVersionUID = 1;

        Incomplete(String member) {
            super("\"" + member + "\" is missing");
        }
    }

    private static final JSON RECORDS = JSON.builder()
            .enable(JSON.Feature.WRITE_RECORD_FIELDS_IN_DECLARATION_ORDER)
            .register(new JacksonJrExtension() {
                @Override
                protected void register(ExtensionContext context) {
                    context.insertModifier(new SnakeCase());
                }
            })
            .build();

    private Json() {}

    /** A record on one line, with nothing in it that a terminal would obey. */
    public static String text(Record value) {
        return printed(value);
    }

    /** The members of two records as one object. Of a name that both have, the first one's counts. */
    public static String text(Record first, Record second) {
        Map<String, Object> both = members(first);
        members(second).forEach(both::putIfAbsent);
        return printed(both);
    }

    /** Writes the same in UTF-8, without ever holding the whole text. The stream stays open. */
    public static void write(Record value, OutputStream out) throws IOException {
        RECORDS.write(value, new FilterWriter(new OutputStreamWriter(out, UTF_8)) {
            @Override
            public void write(char[] text, int start, int length) throws IOException {
                out.write(Printable.of(new String(text, start, length)));
            }

            @Override
            public void write(String text, int start, int length) throws IOException {
                out.write(Printable.of(text.substring(start, start + length)));
            }

            @Override
            public void close() throws IOException {
                flush();
            }
        });
    }

    /** The members of a record, by their names in JSON. */
    public static Map<String, Object> members(Record value) {
        try {
            return RECORDS.mapFrom(text(value));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Reads a record from a string or a stream. Members that it does not know are skipped. A number or a boolean
     * that is missing is 0 or false, so a later release can add those. Any other member must be there, unless the record's
     * constructor fills it in.
     */
    public static <T extends Record> T read(Class<T> type, Object source) throws IOException {
        T value = RECORDS.beanFrom(type, source);
        insistOn("the answer", value);
        return value;
    }

    private static String printed(Object value) {
        try {
            return Printable.of(RECORDS.asString(value));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void insistOn(String member, @Nullable Object value) throws IOException {
        if (value == null) {
            throw new Incomplete(snakeCase(member));
        } else if (value instanceof Map<?, ?> map) {
            insistOn(member, map.values());
        } else if (value instanceof Iterable<?> items) {
            for (Object item : items) {
                insistOn(member, item);
            }
        } else if (value instanceof Record) {
            for (RecordComponent component : value.getClass().getRecordComponents()) {
                try {
                    insistOn(component.getName(), component.getAccessor().invoke(value));
                } catch (ReflectiveOperationException e) {
                    throw new IOException(e);
                }
            }
        }
    }

    private static String snakeCase(String name) {
        return name.replaceAll("[A-Z]", "_$0").toLowerCase(Locale.ROOT);
    }

    private static final class SnakeCase extends ReaderWriterModifier {
        @Override
        public POJODefinition pojoDefinitionForDeserialization(JSONReader reader, Class<?> type) {
            return renamed(BeanPropertyIntrospector.instance().pojoDefinitionForDeserialization(reader, type));
        }

        @Override
        public POJODefinition pojoDefinitionForSerialization(JSONWriter writer, Class<?> type) {
            return renamed(BeanPropertyIntrospector.instance().pojoDefinitionForSerialization(writer, type));
        }

        private static POJODefinition renamed(POJODefinition record) {
            return record.withProperties(record.getProperties().stream()
                    .map(each -> new POJODefinition.Prop(
                            snakeCase(each.name), each.name, null, null, each.getter, null, null))
                    .toList());
        }
    }
}
