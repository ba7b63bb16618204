package dev.pghush.server.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.function.Supplier;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * The body of a reply.
 *
 * @param heldBytes about how much memory it takes until it has been sent
 */
record Body(Supplier<InputStream> content, long length, long heldBytes) {
    private static final int INFLATER_BYTES = 40 * 1024;

    /** Writes a body. */
    interface Source {
        void writeTo(OutputStream out) throws IOException;
    }

    static Body of(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        return new Body(() -> new ByteArrayInputStream(bytes), bytes.length, bytes.length);
    }

    /** A long body. It waits for its reader compressed, so that slow readers take little memory from the others. */
    static Body compressed(Source source) {
        ByteArrayOutputStream buffer = new ByteArrayOutputStream();
        Deflater deflater = new Deflater(Deflater.BEST_SPEED);
        try {
            DeflaterOutputStream out = new DeflaterOutputStream(buffer, deflater);
            source.writeTo(out);
            out.finish();
            byte[] bytes = buffer.toByteArray();
            return new Body(
                    () -> new InflaterInputStream(new ByteArrayInputStream(bytes)),
                    deflater.getBytesRead(),
                    bytes.length + INFLATER_BYTES);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            deflater.end();
        }
    }
}
