package dev.pghush.server.analyze;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.ObjLongConsumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Walks through JSON of any length, and hands over one record at a time with the members that some format needs. */
final class JsonRecords {
    static final int MAX_DEPTH = 200;
    static final int MAX_VALUE = 2 * Entry.MAX_BYTES;

    /** The members that are read, under the names that the formats have for them. All others are skipped. */
    enum Member {
        // jsonlog, and csvlog's columns as CloudNativePG names them.
        SEVERITY("error_severity"),
        TIME("timestamp", "log_time", "time", "__REALTIME_TIMESTAMP", "@timestamp"),
        USER("user", "user_name"),
        DATABASE("dbname", "database_name"),
        APPLICATION("application_name"),
        HOST("remote_host"),
        HOST_AND_PORT("connection_from"),
        SESSION("session_id"),
        TRANSACTION("vxid", "virtual_transaction_id"),
        MESSAGE("message", "@message"),
        DETAIL("detail"),
        HINT("hint"),
        QUERY("internal_query"),
        CONTEXT("context"),
        STATEMENT("statement", "query"),
        ROUTINE("func_name"),
        FILE("file_name"),
        LINE("file_line_num"),
        LOCATION("location"),
        BACKEND_TYPE("backend_type"),
        SQLSTATE("state_code", "sql_state_code", "sqlerrcode"),
        AUDIT_TYPE("audit_type"),
        AUDIT_CLASS("class"),
        AUDIT_COMMAND("command"),
        // The wrappers.
        PROGRAM("SYSLOG_IDENTIFIER", "logger", "logName"),
        WRITER(
                "stream",
                "_HOSTNAME",
                "database_id",
                "instance_id",
                "pod_name",
                "resourceId",
                "logStreamName",
                "@logStream"),
        PROCESS("_PID", "SYSLOG_PID", "processId"),
        DOCKER_TEXT("log"),
        JOURNAL_TEXT("MESSAGE"),
        JOURNAL_CURSOR("__CURSOR"),
        JOURNAL_PARTIAL("CONTAINER_PARTIAL_MESSAGE"),
        POD("logging_pod", "logging_podName"),
        POD_TEXT("msg"),
        GOOGLE_TEXT("textPayload"),
        GOOGLE_JSON("jsonPayload"),
        AZURE_LEVEL("errorLevel"),
        AZURE_PREFIX("prefix"),
        /** An object whose members count as the record's own. */
        INNER("record", "audit", "properties", "resource", "labels"),
        /** An array of records. */
        RECORDS("events", "logEvents", "records", "entries");

        private final String names;

        Member(String... names) {
            this.names = String.join("|", names);
        }
    }

    /** The start of an array, of an object on many lines, or of one that may hold any number of records. */
    private static final Pattern DOCUMENT = Pattern.compile(
            "\\s*+(?:\\[\\s*+(?:\\{|]\\s*+$|\\[\\s*+[\\[{])|\\{[ \\t]*+[\\r\\n]|\\{\\s*+\"(?:messageType|"
                    + Member.RECORDS.names + ")\")");

    private static final Map<String, Member> MEMBERS = new HashMap<>();

    static {
        for (Member key : Member.values()) {
            MEMBERS.putAll(
                    Arrays.stream(key.names.split("\\|", -1)).collect(Collectors.toMap(name -> name, name -> key)));
        }
    }

    /** The members of a record. */
    static final class Values {
        private static final int COUNT = Member.values().length;

        private final @Nullable String[] values = new String[COUNT];
        private boolean hasRecords;

        boolean has(Member key) {
            return values[key.ordinal()] != null;
        }

        /** A member's text, or an empty one. */
        String get(Member key) {
            String value = values[key.ordinal()];
            return value == null ? "" : value;
        }
    }

    private final JsonFactory json = JsonFactory.builder()
            .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(MAX_DEPTH)
                    .maxStringLength(MAX_VALUE)
                    .build())
            .build();

    /** Whether a file that begins so cannot be read line by line. */
    static boolean document(String start) {
        return DOCUMENT.matcher(start).lookingAt();
    }

    /** Gives each record of a file to the reader, with the place where it ends, and returns the file's size. */
    long read(InputStream in, ObjLongConsumer<Values> reader) throws IOException {
        try (JsonParser parser = json.createParser(in)) {
            while (parser.nextToken() != null) {
                records(parser, reader);
            }
            return parser.currentLocation().getByteOffset();
        }
    }

    /** The same for a line. */
    void read(String line, ObjLongConsumer<Values> reader) throws IOException {
        try (JsonParser parser = json.createParser(line.getBytes(UTF_8))) {
            while (parser.nextToken() != null) {
                records(parser, reader);
            }
        }
    }

    private void records(JsonParser parser, ObjLongConsumer<Values> reader) throws IOException {
        if (parser.isExpectedStartArrayToken()) {
            while (parser.nextToken() != JsonToken.END_ARRAY) {
                records(parser, reader);
            }
            return;
        }
        Values record = new Values();
        if (parser.isExpectedStartObjectToken()) {
            members(parser, record, reader);
        }
        if (!record.hasRecords) {
            reader.accept(record, parser.currentLocation().getByteOffset());
        }
    }

    private void members(JsonParser parser, Values record, ObjLongConsumer<Values> reader) throws IOException {
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
            JsonToken value = parser.nextToken();
            Member key = MEMBERS.get(name);
            if (key == null) {
                parser.skipChildren();
            } else if (value == JsonToken.VALUE_STRING || value == JsonToken.VALUE_NUMBER_INT) {
                record.values[key.ordinal()] = parser.getText();
            } else if (key == Member.INNER && value == JsonToken.START_OBJECT) {
                members(parser, record, reader);
            } else if (key == Member.RECORDS && value == JsonToken.START_ARRAY) {
                record.hasRecords = true;
                records(parser, reader);
            } else if (key == Member.JOURNAL_TEXT && value == JsonToken.START_ARRAY) {
                record.values[key.ordinal()] = ofBytes(parser);
            } else if (key == Member.GOOGLE_JSON && value == JsonToken.START_OBJECT) {
                record.values[key.ordinal()] = copy(parser);
            } else {
                parser.skipChildren();
            }
        }
    }

    /** The journal writes a message that is not printable UTF-8 as an array of its bytes. */
    private static String ofBytes(JsonParser parser) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            bytes.write(parser.getValueAsInt());
            parser.skipChildren().streamReadConstraints().validateStringLength(bytes.size());
        }
        return bytes.toString(UTF_8);
    }

    private String copy(JsonParser parser) throws IOException {
        StringWriter text = new StringWriter();
        try (JsonGenerator copy = json.createGenerator(text)) {
            do {
                copy.copyCurrentEvent(parser);
                parser.streamReadConstraints()
                        .validateStringLength(text.getBuffer().length());
            } while (!copy.getOutputContext().inRoot() && parser.nextToken() != null);
        }
        return text.toString();
    }
}
