package dev.pghush.server.config;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/** How every command saves a file. If the write fails, the old file stays whole. Links, mode and owner are kept. */
public final class SavedFile {
    /** Linux follows no more either. */
    private static final int MAX_LINKS = 40;

    private static final String OWNER_AND_MODE = "unix:uid,gid,mode";

    private SavedFile() {}

    /** Fails as {@link #save} would for a path that cannot be written, so that a command can refuse it before its work. */
    public static void check(Path file) throws IOException {
        try {
            target(file);
        } catch (IOException e) {
            throw failure(file, e);
        }
    }

    /** Makes or replaces a file. A pipe, a device and /dev/stdout have nothing to replace, and just get the bytes. */
    public static void save(Path file, byte[] content) throws IOException {
        try {
            Path target = target(file);
            if (isDescriptor(target) && (target.endsWith("1") || target.endsWith("2"))) {
                // Opened anew, a redirected stream would have two positions, and one writer would overwrite the other.
                new FileOutputStream(target.endsWith("1") ? FileDescriptor.out : FileDescriptor.err).write(content);
            } else if (isDescriptor(target) || (Files.exists(target) && !Files.isRegularFile(target))) {
                Files.write(target, content, APPEND);
            } else if (!replace(target, content)) {
                overwrite(target, content);
            }
        } catch (IOException e) {
            throw failure(file, e);
        }
    }

    /** Follows links one at a time, since the last may point to a file that is yet to be made. */
    private static Path target(Path file) throws IOException {
        Path path = file.toAbsolutePath();
        for (int links = 0; links < MAX_LINKS; links++) {
            if (Files.isDirectory(path)) {
                throw new IOException("it is a folder");
            }
            Path folder = requireNonNull(path.getParent());
            if (!Files.isDirectory(folder)) {
                throw new IOException("there is no folder " + folder);
            }
            path = folder.toRealPath().resolve(path.getFileName());
            if (isDescriptor(path)) {
                return path;
            } else if (Files.isSymbolicLink(path)) {
                path = path.resolveSibling(Files.readSymbolicLink(path));
            } else if (Files.isWritable(Files.exists(path) ? path : folder)) {
                return path;
            } else {
                throw new IOException("it is read-only");
            }
        }
        throw new IOException("its symbolic links form a loop");
    }

    private static boolean isDescriptor(Path path) {
        return path.toString().matches("(/proc/\\d+|/dev)/fd/\\d+");
    }

    /** Renames a draft over the file, so that no reader sees half of it. It returns false if no draft can take its place. */
    private static boolean replace(Path target, byte[] content) throws IOException {
        boolean exists = Files.exists(target);
        if (exists
                && (!Files.isWritable(target.resolveSibling(""))
                        || !Files.getAttribute(target, "unix:nlink").equals(1))) {
            return false;
        }
        Path draft = target.resolveSibling(".pghush-" + UUID.randomUUID());
        try {
            if (!exists) {
                Files.createFile(draft);
            } else if (!copyWithOwner(target, draft)) {
                return false;
            }
            overwrite(draft, content);
            try {
                Files.move(draft, target, ATOMIC_MOVE);
                return true;
            } catch (FileSystemException refused) {
                // A file that is mounted by itself, as into a container, cannot be renamed over.
                if (exists) {
                    return false;
                }
                throw refused;
            }
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    /** Only root can give a copy to another user, and Java does not say when it could not. */
    private static boolean copyWithOwner(Path file, Path copy) throws IOException {
        Files.copy(file, copy, COPY_ATTRIBUTES);
        return Files.readAttributes(copy, OWNER_AND_MODE).equals(Files.readAttributes(file, OWNER_AND_MODE));
    }

    /** Writes what lies beyond the old end first, so that a full disk shows before any old byte has changed. */
    private static void overwrite(Path file, byte[] content) throws IOException {
        try (FileChannel out = FileChannel.open(file, WRITE)) {
            long oldSize = out.size();
            int shared = (int) Math.min(oldSize, content.length);
            try {
                write(out, content, shared, content.length);
                out.force(true);
            } catch (IOException full) {
                out.truncate(oldSize);
                throw full;
            }
            write(out, content, 0, shared);
            out.truncate(content.length).force(true);
        }
    }

    private static void write(FileChannel out, byte[] content, int from, int to) throws IOException {
        for (ByteBuffer rest = ByteBuffer.wrap(content, from, to - from); rest.hasRemaining(); ) {
            out.write(rest, rest.position());
        }
    }

    private static IOException failure(Path file, IOException cause) {
        String reason = cause instanceof FileSystemException named ? named.getReason() : cause.getMessage();
        return new IOException("cannot write " + file + ": " + (reason == null ? cause : reason), cause);
    }
}
