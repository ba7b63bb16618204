package dev.pghush.server.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.config.Repair;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;

/** A configuration file as text. A byte order mark is read as a character, so that writing the text again keeps it. */
record ConfigText(String text, Charset charset) {
    private static final int MAX_BYTES = 1 << 20;

    static ConfigText of(Path file) throws ConfigException {
        return decode(bytes(file), file);
    }

    /** {@code heap} is how many bytes it may take to read and parse the file. */
    static String read(Path file, long heap) throws ConfigException {
        byte[] bytes = bytes(file);
        ReadingCost cost = new ReadingCost(file, heap);
        cost.checkSize(bytes.length);
        String text = Repair.of(decode(bytes, file).text, file.toString());
        cost.checkText(text);
        return text;
    }

    private static byte[] bytes(Path file) throws ConfigException {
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

    private static ConfigText decode(byte[] bytes, Path file) throws ConfigException {
        Charset charset = UTF_8;
        ByteBuffer in = ByteBuffer.wrap(bytes);
        try {
            charset = TextEncoding.of(bytes);
            return new ConfigText(charset.newDecoder().decode(in).toString(), charset);
        } catch (IOException e) {
            String before = new String(bytes, 0, in.position(), charset);
            throw new ConfigException(List.of(Repair.at(file.toString(), before, before.length()) + "this is not valid "
                    + charset + "; save the file as UTF-8"));
        }
    }
}
