package dev.pghush.lab.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** Puts a server's log into the forms in which container tools, the journal and clouds keep it. */
public enum LogWrapper {
    JOURNAL_TEXT,
    JOURNAL_REVERSED,
    JOURNAL_JSON,
    DOCKER,
    CRI,
    COMPOSE,
    COMPOSE_WITH_TIMES_AND_COLORS,
    KUBECTL,
    CLOUD_SQL_LINES,
    CLOUD_SQL_ARRAY,
    ALLOYDB,
    AZURE,
    CLOUDWATCH,
    CLOUDWATCH_TO_S3;

    /** Docker and containerd cut a line here. */
    private static final int PIECE = 16 << 10;

    private static final Instant START = Instant.parse("2026-03-01T09:30:00.000001Z");
    private static final DateTimeFormatter SYSLOG =
            DateTimeFormatter.ofPattern("MMM dd HH:mm:ss", Locale.US).withZone(ZoneOffset.UTC);

    /** The log in this form. The wrapper's clock goes on by ten milliseconds for each record. */
    public String wrap(String log) {
        String[] parts = log.split(
                switch (this) {
                    case CLOUD_SQL_LINES, CLOUD_SQL_ARRAY, ALLOYDB, AZURE, CLOUDWATCH, CLOUDWATCH_TO_S3 -> "\n(?!\t)";
                    default -> "\n";
                },
                0);
        List<String> records = new ArrayList<>();
        for (String part : parts) {
            records.add(record(part, START.plusMillis(10L * records.size())));
        }
        if (this == JOURNAL_REVERSED || this == CLOUD_SQL_LINES || this == CLOUD_SQL_ARRAY) {
            Collections.reverse(records);
        }
        return switch (this) {
            case CLOUD_SQL_ARRAY -> "[\n" + String.join(",\n", records) + "\n]\n";
            case CLOUDWATCH -> "{\"events\":[" + String.join(",", records) + "],\"searchedLogStreams\":[]}";
            default -> String.join("\n", records) + "\n";
        };
    }

    private String record(String text, Instant time) {
        return switch (this) {
            case JOURNAL_TEXT, JOURNAL_REVERSED ->
                SYSLOG.format(time) + " db1 postgres[812]: " + text.replace("\t", "        ");
            case JOURNAL_JSON ->
                "{\"__CURSOR\":\"s=1\",\"__REALTIME_TIMESTAMP\":\"" + time.toEpochMilli()
                        + "000\",\"_HOSTNAME\":\"db1\",\"SYSLOG_IDENTIFIER\":\"postgres\",\"_PID\":\"812\",\"MESSAGE\":"
                        + (text.contains("\t") ? unsigned(text) : quoted(text)) + "}";
            case DOCKER ->
                pieces(text + "\n").stream()
                        .map(piece -> "{\"log\":" + quoted(piece) + ",\"stream\":\"stderr\",\"time\":\"" + time + "\"}")
                        .collect(joining("\n"));
            case CRI ->
                time + " stderr "
                        + (text.length() > PIECE
                                ? "P " + text.substring(0, PIECE) + "\n" + record(text.substring(PIECE), time)
                                : "F " + text);
            case COMPOSE -> "db-1   | " + text;
            case COMPOSE_WITH_TIMES_AND_COLORS -> "\u001b[36mdb-1  | \u001b[0m" + time + " " + text;
            case KUBECTL -> "[pod/shop-0/db] " + time + " " + text;
            case CLOUD_SQL_LINES -> google(text, time, "cloudsql", "");
            case CLOUD_SQL_ARRAY -> google(text, time, "cloudsql", "\n    ");
            case ALLOYDB ->
                google(
                        text.replaceFirst("(NOTICE|LOG|ERROR):  ", "$0[pl_exec.c:3921]  ")
                                .replace("\n\t", "\n"),
                        time,
                        "alloydb",
                        "");
            case AZURE ->
                "{ \"properties\": {\"processId\": 812,\"errorLevel\": \"LOG\",\"message\": " + quoted(text)
                        + "}, \"time\": \"" + time
                        + "\", \"category\": \"PostgreSQLLogs\", \"operationName\": \"LogEvent\"}";
            case CLOUDWATCH ->
                "{\"logStreamName\":\"shop.0\",\"timestamp\":" + time.toEpochMilli() + ",\"message\":" + quoted(text)
                        + ",\"ingestionTime\":" + time.toEpochMilli() + "}";
            case CLOUDWATCH_TO_S3 -> time + " " + text;
        };
    }

    private static String google(String text, Instant time, String service, String space) {
        return "{" + space + "\"insertId\":\"s=1\"," + space + "\"logName\":\"projects/p/logs/" + service
                + ".googleapis.com%2Fpostgres.log\"," + space
                + "\"resource\":{\"labels\":{\"database_id\":\"p:shop\"}},"
                + space + "\"textPayload\":" + quoted(text) + "," + space + "\"timestamp\":\"" + time + "\"}";
    }

    private static List<String> pieces(String text) {
        return IntStream.iterate(0, at -> at < text.length(), at -> at + PIECE)
                .mapToObj(at -> text.substring(at, Math.min(text.length(), at + PIECE)))
                .toList();
    }

    private static String unsigned(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        return Arrays.toString(
                IntStream.range(0, bytes.length).map(i -> bytes[i] & 0xff).toArray());
    }

    private static String quoted(String text) {
        return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
    }
}
