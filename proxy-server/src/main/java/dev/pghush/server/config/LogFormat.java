package dev.pghush.server.config;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.IThrowableProxy;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import dev.pghush.rules.internal.text.Printable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** How a log event is written. */
public enum LogFormat {
    TEXT,
    JSON;

    public String line(ILoggingEvent event) {
        String time = Instant.ofEpochMilli(event.getTimeStamp()).toString();
        IThrowableProxy error = event.getThrowableProxy();
        if (this == TEXT) {
            return "%-24s %-5s %s\n%s"
                    .formatted(
                            time,
                            event.getLevel(),
                            Printable.of(event.getFormattedMessage()),
                            error == null ? "" : ThrowableProxyUtil.asString(error));
        }
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("time", time);
        fields.put("level", event.getLevel().toString().toLowerCase(Locale.ROOT));
        fields.put("logger", event.getLoggerName());
        fields.put("message", event.getFormattedMessage());
        if (event.getKeyValuePairs() != null) {
            event.getKeyValuePairs().forEach(pair -> fields.put(pair.key, pair.value));
        }
        if (error != null) {
            fields.put("error", ThrowableProxyUtil.asString(error));
        }
        try {
            return Printable.of(com.fasterxml.jackson.jr.ob.JSON.std.asString(fields)) + "\n";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
