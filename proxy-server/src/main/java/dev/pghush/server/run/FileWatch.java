package dev.pghush.server.run;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * Notices when the content of some files changes. It reads them rather than wait for events, which works alike for an
 * editor's rename, a ConfigMap's symlink swap and a network file system.
 */
final class FileWatch {
    private static final int MAX_BYTES = 4 << 20;

    private final List<Path> files;
    private long settled;
    private long latest;

    FileWatch(List<Path> files) {
        this.files = files;
        settle();
    }

    /** Takes the present content as seen. */
    void settle() {
        settled = latest = checksum(files);
    }

    /** Whether the content is new and has stayed the same since the last call, so that it is not being written. */
    boolean changed() {
        long before = latest;
        latest = checksum(files);
        return latest == before && latest != settled;
    }

    static long checksum(List<Path> files) {
        CRC32C sum = new CRC32C();
        // Reading a pipe, such as the shell's <(...), would use it up.
        for (Path file : files.stream().filter(Files::isRegularFile).toList()) {
            try (InputStream in = new FileInputStream(file.toFile())) {
                sum.update(in.readNBytes(MAX_BYTES));
            } catch (IOException unreadable) {
                sum.update(1);
            }
        }
        return sum.getValue();
    }
}
