package dev.pghush.server.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import java.io.Console;
import java.io.IOException;
import java.io.InputStream;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The user's terminal, at its size of the moment. */
record Terminal(int rows, int columns) {
    private static final String ESC = "\u001b[";
    private static final Pattern SIZE = Pattern.compile("([1-9]\\d*) ([1-9]\\d*)");
    private static final Terminal USUAL = new Terminal(24, 80);

    /** From Java 22 there may be a console without a terminal, and only a method of that release tells. */
    @SuppressWarnings("SystemConsoleNull")
    static boolean present() {
        Console console = System.console();
        try {
            return console != null
                    && (Boolean) Console.class.getMethod("isTerminal").invoke(console);
        } catch (ReflectiveOperationException older) {
            return true;
        }
    }

    /** Java cannot tell a terminal's size, so this asks stty. */
    static Terminal measure() {
        try (InputStream answer = new ProcessBuilder("stty", "size")
                .redirectInput(ProcessBuilder.Redirect.INHERIT)
                .redirectErrorStream(true)
                .start()
                .getInputStream()) {
            Matcher size = SIZE.matcher(new String(answer.readAllBytes(), US_ASCII).strip());
            return size.matches()
                    ? new Terminal(Integer.parseInt(size.group(1)), Integer.parseInt(size.group(2)))
                    : USUAL;
        } catch (IOException noStty) {
            return USUAL;
        }
    }

    /** What replaces the screen with as much of a text as fits above its footer. */
    String redraw(String text, String footer) {
        Stream<String> lines = Stream.concat(
                text.lines().limit(Math.max(0, rows - 2 - footer.lines().count())), ("\n" + footer).lines());
        // Wrapping is off meanwhile, because some characters are two columns wide.
        return lines.map(line -> ESC + "K" + clipped(line) + "\n")
                .collect(joining("", ESC + "H" + ESC + "?7l", ESC + "J" + ESC + "?7h"));
    }

    private String clipped(String line) {
        return line.codePointCount(0, line.length()) <= columns
                ? line
                : line.substring(0, line.offsetByCodePoints(0, columns));
    }
}
