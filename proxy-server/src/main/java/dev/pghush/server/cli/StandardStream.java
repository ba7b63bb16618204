package dev.pghush.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.Objects;
import java.util.Optional;
import org.apache.commons.io.output.ProxyOutputStream;
import org.jspecify.annotations.Nullable;

/** Standard output or standard error. It keeps the cause of a failed write, which a PrintWriter swallows. */
final class StandardStream extends ProxyOutputStream {
    private volatile @Nullable IOException failure;

    StandardStream(FileDescriptor descriptor) {
        super(new FileOutputStream(descriptor));
    }

    /** UTF-8 whatever the locale, so that a suggested rule keeps its meaning in a pipe. */
    PrintWriter writer() {
        return new PrintWriter(this, true, UTF_8);
    }

    /** Why output was lost. A reader that has had enough and closed its pipe, as {@code head} does, has lost none. */
    Optional<IOException> loss() {
        return Optional.ofNullable(failure).filter(cause -> !isClosedPipe(cause));
    }

    @Override
    protected void handleIOException(IOException cause) throws IOException {
        failure = cause;
        throw cause;
    }

    /** Java gives only the error's text, in the user's language. So this closes a pipe of its own, and compares. */
    private static boolean isClosedPipe(IOException cause) {
        try {
            Pipe pipe = Pipe.open();
            pipe.source().close();
            try (Pipe.SinkChannel sink = pipe.sink()) {
                sink.write(ByteBuffer.allocate(1));
            }
            return false;
        } catch (IOException closed) {
            return Objects.equals(closed.getMessage(), cause.getMessage());
        }
    }
}
