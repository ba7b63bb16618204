package dev.pghush.rules.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigRenderOptions;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.stream.Stream;

/** The rules that apply when none are configured. */
public final class DefaultRules {
    private DefaultRules() {}

    /** The rules in JSON, each as one line. */
    public static Stream<String> json() {
        return text().lines().map(rule -> ConfigFactory.parseString(rule).root().render(ConfigRenderOptions.concise()));
    }

    /** The rules in HOCON, one to a line. */
    public static String text() {
        try (InputStream in = DefaultRules.class.getResourceAsStream("default-rules.conf")) {
            return new String(requireNonNull(in).readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
