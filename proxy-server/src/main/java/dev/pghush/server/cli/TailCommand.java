package dev.pghush.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.core.count.Figures;
import dev.pghush.rules.syntax.Words;
import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.URLEncoder;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "tail", description = "Show what is being suppressed now.")
final class TailCommand extends AdminCommand {
    @Option(names = "--rule", paramLabel = "NAME", description = "Only what this rule suppresses.")
    @Nullable
    String rule;

    @Override
    public Integer call() throws IOException {
        if (rule != null) {
            checkRule(rule);
        }
        String path = "/api/tail" + (rule == null ? "" : "?rule=" + URLEncoder.encode(rule, UTF_8));
        try (BufferedReader events = new BufferedReader(new InputStreamReader(get(path, "text/event-stream"), UTF_8))) {
            err().println("Waiting for suppressed notices. Ctrl-C quits.");
            for (String line = next(events); !out().checkError(); line = next(events)) {
                if (line.startsWith("data: ")) {
                    out().println(describe(Json.parse(line.substring("data: ".length()))));
                }
            }
        }
        return 0;
    }

    private void checkRule(String name) throws IOException {
        try (InputStream in = get("/api/overview", "application/json")) {
            List<String> names = Json.parse(new String(in.readAllBytes(), UTF_8)).objects("rules").stream()
                    .map(known -> known.text("name"))
                    .toList();
            if (!names.contains(name)) {
                throw wrongUsage("the proxy has no rule \"" + name + "\"; " + Words.choices(name, names));
            }
        }
    }

    private static String next(BufferedReader events) throws IOException {
        try {
            return Optional.ofNullable(events.readLine()).orElseThrow(EOFException::new);
        } catch (IOException e) {
            throw new IOException("the proxy has closed the connection", e);
        }
    }

    private static String describe(Json event) {
        if (event.members().containsKey("lost")) {
            return "... " + Figures.counted(event.whole("lost"), "line") + " lost";
        }
        return "[%s%s] %s %s %s: %s"
                .formatted(
                        event.text("rule"),
                        event.text("observed").equals("true") ? ", observed" : "",
                        event.session(),
                        event.place(),
                        event.text("severity").toUpperCase(Locale.ROOT),
                        event.text("message"));
    }
}
