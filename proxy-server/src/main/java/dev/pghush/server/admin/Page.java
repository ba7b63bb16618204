package dev.pghush.server.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The page's files, from the folder {@code page} beside this class. */
final class Page {
    /** It admits no dot in a folder or a name, so no path leads out of the page's folder. */
    private static final Pattern FILE = Pattern.compile("(?:/views)?/[a-z-]+\\.([a-z]+)");

    private static final Map<String, String> TYPES =
            Map.of("html", "text/html", "js", "text/javascript", "css", "text/css", "svg", "image/svg+xml");

    private Page() {}

    /** The file at a path, if there is one. */
    static Optional<Reply> file(String path) throws IOException {
        Matcher file = FILE.matcher(path.equals("/") ? "/index.html" : path);
        String type = file.matches() ? TYPES.get(file.group(1)) : null;
        if (type == null) {
            return Optional.empty();
        }
        try (InputStream in = Page.class.getResourceAsStream("page" + file.group())) {
            return in == null ? Optional.empty() : Optional.of(Reply.file(type, new String(in.readAllBytes(), UTF_8)));
        }
    }
}
