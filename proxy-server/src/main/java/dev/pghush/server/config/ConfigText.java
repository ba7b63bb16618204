package dev.pghush.server.config;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.typesafe.config.ConfigUtil;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns a file as people save it into HOCON that Typesafe Config reads as they meant it. Lines keep their numbers. */
final class ConfigText {
    private static final int MAX_BYTES = 1 << 20;
    private static final int MAX_DEPTH = 20;

    private static final String STRING = "\"\"\".*?\"\"\"+|\"(?:[^\"\\\\\\n]++|\\\\.)*+\"";
    private static final String BARE =
            "(?:\\[[0-9a-fA-F:.]++]:|[^\\s\"#$,{}\\[\\]\u201c\u2018'])(?:[^\\s\"#$,{}\\[\\]]|\\[[0-9a-fA-F:.]++])*+";

    /** The values of these keys are often typed without the quotes that a colon or a star needs in HOCON. */
    private static final String LOOSE_KEYS =
            "address|client|passwordless-clients|proxy-protocol-from|sqlstate|user|database|application|function|skip-functions"
                    .replace("-", "[-_]");

    private static final Pattern TOKEN = Pattern.compile(
            String.join(
                    "|",
                    "(?<string>" + STRING + ")",
                    "(?<comment>(?:#|//)[^\\n]*+)",
                    "(?<key>\\b(?i:" + LOOSE_KEYS + ")[ \\t]*+[=:][ \\t]*+)(?<value>" + BARE
                            + "|\\[(?:[^\\]\"#${]|\"[^\"\\n]*+\")*+])",
                    "\\$\\{\\??(?<variable>[^}\\n]*+)}",
                    "(?<include>^[ \\t]*+include[ \\t]++(?![=:{]))",
                    "(?<curly>[\u201c\u201d\u201e\u2018\u2019])",
                    "(?<single>'[^'\\n]*+')",
                    "(?<open>[{\\[])|(?<close>[}\\]])",
                    "(?<blanks>(?<=[{,=\\n])[ \\t]++|(?<![ \\t])[ \\t]++(?=[{},=]))"),
            Pattern.DOTALL | Pattern.MULTILINE);
    private static final Pattern ITEM = Pattern.compile("\"[^\"]*+\"|//[^\\n]*+|(?<bare>[^\\s,\"\\[\\]]++)");

    private ConfigText() {}

    /** {@code heap} is how many bytes it may take to read and parse the file. */
    static String read(Path file, long heap) throws ConfigException {
        byte[] bytes = bytes(file);
        ReadingCost cost = new ReadingCost(file, heap);
        cost.checkSize(bytes.length);
        String text = repaired(decode(bytes, file), file);
        cost.checkText(text);
        return text;
    }

    static byte[] bytes(Path file) throws ConfigException {
        byte[] bytes;
        try (InputStream in = Files.newInputStream(file)) {
            bytes = in.readNBytes(MAX_BYTES + 1);
        } catch (IOException e) {
            String cause = e instanceof NoSuchFileException
                    ? "there is no such file"
                    : e instanceof AccessDeniedException ? "this user may not read it" : e.getMessage();
            throw new ConfigException(List.of(file + ": cannot read the configuration: " + cause));
        }
        if (bytes.length > MAX_BYTES) {
            throw new ConfigException(List.of(file + ": the file is larger than the limit of 1 MiB"));
        }
        return bytes;
    }

    static String repaired(String saved, Path file) throws ConfigException {
        return repair(saved.replaceFirst("^\ufeff", "").replace("\r\n", "\n").replace('\r', '\n'), file);
    }

    /** A byte order mark is read as a character, so that writing the text again keeps it. */
    static Charset charset(byte[] bytes) {
        int start = bytes.length < 2 ? -1 : ByteBuffer.wrap(bytes).getShort() & 0xffff;
        if (start == 0xfeff || (start > 0 && bytes[0] == 0)) {
            return UTF_16BE;
        }
        return start == 0xfffe || (start > 0 && bytes[1] == 0) ? UTF_16LE : UTF_8;
    }

    static String decode(byte[] bytes, Path file) throws ConfigException {
        Charset charset = charset(bytes);
        ByteBuffer in = ByteBuffer.wrap(bytes);
        try {
            return charset.newDecoder().decode(in).toString();
        } catch (CharacterCodingException e) {
            String before = new String(bytes, 0, in.position(), charset);
            throw new ConfigException(List.of(
                    at(file, before, before.length()) + "this is not valid " + charset + "; save the file as UTF-8"));
        }
    }

    private static String repair(String text, Path file) throws ConfigException {
        Set<String> problems = new LinkedHashSet<>();
        StringBuilder out = new StringBuilder();
        Matcher token = TOKEN.matcher(text);
        for (int depth = 0; problems.size() < Problems.MAX && token.find(); ) {
            depth += token.group("open") != null ? 1 : token.group("close") != null ? -1 : 0;
            if (depth > MAX_DEPTH) {
                throw new ConfigException(List.of(
                        at(file, text, token.start()) + "blocks and lists nest deeper than the limit of " + MAX_DEPTH));
            }
            String problem = problem(token);
            if (problem != null) {
                problems.add(at(file, text, token.start()) + problem);
            } else if (token.group("comment") != null || token.group("blanks") != null) {
                // These mean nothing, and the parser would keep as much for each as for a value.
                token.appendReplacement(out, "");
            } else if (token.group("key") != null) {
                token.appendReplacement(
                        out, Matcher.quoteReplacement(token.group("key") + quote(token.group("value"))));
            }
        }
        if (!problems.isEmpty()) {
            throw new ConfigException(List.copyOf(problems));
        }
        return token.appendTail(out).toString();
    }

    private static @Nullable String problem(Matcher token) {
        String value = requireNonNullElse(token.group("value"), "").replaceAll("\"[^\"]*\"", "");
        if (token.group("curly") != null || value.matches("(?s).*[\u201c\u201d\u2018\u2019].*")) {
            return "curly quotes, as word processors make them, are not quotes here; use straight ones (\")";
        } else if (token.group("single") != null || value.contains("'")) {
            return "single quotes are not quotes here; use double ones (\")";
        } else if (token.group("include") != null) {
            return "include is not supported, since a reload watches one file; put everything in it";
        } else if (token.group("variable") != null && !token.group("variable").matches("[A-Z_][A-Z0-9_]*")) {
            return "${...} can only name an environment variable, in capitals, such as ${DB_HOST}";
        }
        return null;
    }

    private static String quote(String value) {
        if (value.matches(BARE)) {
            return quoteIfNeeded(value);
        }
        return ITEM.matcher(value)
                .replaceAll(item ->
                        Matcher.quoteReplacement(item.group(1) == null ? item.group() : quoteIfNeeded(item.group())));
    }

    private static String quoteIfNeeded(String bare) {
        return bare.matches(".*[:*?].*") ? ConfigUtil.quoteString(bare) : bare;
    }

    private static String at(Path file, String text, int index) {
        return file + ":"
                + (1 + text.chars().limit(index).filter(c -> c == '\n').count()) + ": ";
    }
}
