package dev.pghush.server.exec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.apache.commons.io.file.PathUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A temporary folder that only this user can read, for the files that lead a command to the proxy. */
final class PrivateFolder implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PrivateFolder.class);

    private final Path path;

    PrivateFolder() throws IOException {
        try {
            path = Files.createTempDirectory("pghush-exec-").toAbsolutePath();
        } catch (IOException e) {
            throw new IOException(
                    "cannot make a temporary folder in " + System.getProperty("java.io.tmpdir")
                            + "; name another with JAVA_OPTS=-Djava.io.tmpdir=FOLDER",
                    e);
        }
        // For a signal that comes before the command has started.
        path.toFile().deleteOnExit();
    }

    /** Writes a file under a new name that ends as given. Like the folder, it is for its owner alone, as libpq demands. */
    Path write(String ending, byte[] content) throws IOException {
        Path file = Files.createTempFile(path, "", "-" + ending);
        file.toFile().deleteOnExit();
        return Files.write(file, content);
    }

    Path write(String ending, String content) throws IOException {
        return write(ending, content.getBytes(UTF_8));
    }

    @Override
    public void close() {
        try {
            PathUtils.deleteDirectory(path);
        } catch (NoSuchFileException cleanedUp) {
            // The command has emptied the temporary folder itself.
        } catch (IOException e) {
            LOG.warn("{} could not be deleted, and may hold a password: {}", path, e.getMessage());
        }
    }
}
