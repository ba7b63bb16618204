package dev.pghush.server.admin;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.SocketTimeoutException;

/** A stream that fails when it has given too many bytes or taken too long, so that no peer can hold memory or a thread. */
final class BoundedInput extends FilterInputStream {
    private final long deadline;
    private long left;

    /** {@code deadline} is a time of {@link System#nanoTime}. */
    BoundedInput(InputStream in, long bytes, long deadline) {
        super(in);
        left = bytes;
        this.deadline = deadline;
    }

    @Override
    public int read(byte[] into, int start, int length) throws IOException {
        int read = super.read(into, start, length);
        left -= Math.max(0, read);
        if (left < 0) {
            throw new AdminClient.Refused("its answer is too long for the memory of this process");
        } else if (System.nanoTime() - deadline > 0) {
            throw new SocketTimeoutException();
        }
        return read;
    }
}
