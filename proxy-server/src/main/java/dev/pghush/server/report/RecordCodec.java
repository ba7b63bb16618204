package dev.pghush.server.report;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.jr.ob.JSONObjectException;
import com.fasterxml.jackson.jr.ob.api.ReaderWriterProvider;
import com.fasterxml.jackson.jr.ob.api.ValueReader;
import com.fasterxml.jackson.jr.ob.api.ValueWriter;
import com.fasterxml.jackson.jr.ob.impl.JSONReader;
import com.fasterxml.jackson.jr.ob.impl.JSONWriter;
import java.io.IOException;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One record type for jackson-jr, which by itself neither renames members nor insists on them. */
final class RecordCodec extends ValueReader implements ValueWriter {
    /** Gives jackson-jr a codec for each record type. */
    static final class Provider extends ReaderWriterProvider {
        @Override
        public @Nullable ValueReader findValueReader(JSONReader reader, Class<?> type) {
            return type.isRecord() ? new RecordCodec(type) : null;
        }

        @Override
        public @Nullable ValueWriter findValueWriter(JSONWriter writer, Class<?> type) {
            return type.isRecord() ? new RecordCodec(type) : null;
        }
    }

    private final List<RecordComponent> components;
    private final List<String> names;

    private RecordCodec(Class<?> type) {
        super(type);
        components = List.of(type.getRecordComponents());
        names = components.stream()
                .map(each -> each.getName().replaceAll("[A-Z]", "_$0").toLowerCase(Locale.ROOT))
                .toList();
    }

    @Override
    public void writeValue(JSONWriter writer, JsonGenerator out, Object value) throws IOException {
        out.writeStartObject();
        for (int i = 0; i < names.size(); i++) {
            out.writeFieldName(names.get(i));
            try {
                writer.writeValue(components.get(i).getAccessor().invoke(value));
            } catch (ReflectiveOperationException e) {
                throw new IOException(e);
            }
        }
        out.writeEndObject();
    }

    @Override
    public Object read(JSONReader reader, JsonParser in) throws IOException {
        if (!in.isExpectedStartObjectToken()) {
            throw JSONObjectException.from(in, "expected an object");
        }
        @Nullable Object[] values = new Object[names.size()];
        for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
            int index = names.indexOf(name);
            if (in.nextToken() == JsonToken.VALUE_NULL || index < 0) {
                in.skipChildren();
            } else {
                values[index] = read(reader, components.get(index));
            }
        }
        int missing = Arrays.asList(values).indexOf(null);
        if (missing >= 0) {
            throw new Json.Incomplete(names.get(missing));
        }
        try {
            return valueType()
                    .getConstructor(
                            components.stream().map(RecordComponent::getType).toArray(Class<?>[]::new))
                    .newInstance(values);
        } catch (ReflectiveOperationException e) {
            throw new IOException(e);
        }
    }

    private static Object read(JSONReader reader, RecordComponent component) throws IOException {
        if (!(component.getGenericType() instanceof ParameterizedType generic)) {
            return reader.readBean(component.getType());
        }
        Type[] arguments = generic.getActualTypeArguments();
        Class<?> item = (Class<?>) arguments[arguments.length - 1];
        return component.getType() == Map.class ? reader.readMapOf(item) : reader.readListOf(item);
    }
}
