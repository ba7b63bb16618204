package dev.pghush.server.analyze;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.AccessMode;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.apache.commons.io.input.ProxyInputStream;

/** Finds and opens the files that were named. */
public final class LogFiles {
    private static final String STANDARD_INPUT = "-";

    private final List<String> names = new ArrayList<>();
    private long bytes;

    /**
     * Checks all names before any file is read, and keeps a file that is named twice once.
     *
     * @throws IOException with a sentence about the first that cannot be used
     */
    public LogFiles(List<String> given) throws IOException {
        Set<Object> seen = new HashSet<>();
        for (String name : inFolders(given)) {
            try {
                if (!name.equals(STANDARD_INPUT)) {
                    Path.of(name).getFileSystem().provider().checkAccess(Path.of(name), AccessMode.READ);
                }
            } catch (NoSuchFileException | InvalidPathException e) {
                throw new IOException("there is no file " + name, e);
            } catch (AccessDeniedException e) {
                throw new IOException("no permission to read " + name + "; try: sudo cat FILE | pghush analyze -", e);
            }
            if (seen.add(regular(name) ? Path.of(name).toRealPath() : name)) {
                names.add(name);
                bytes += regular(name) ? Files.size(Path.of(name)) : 0;
            }
        }
    }

    /** A folder stands for the files in it and below it, but for hidden ones. */
    private static List<String> inFolders(List<String> given) throws IOException {
        List<String> all = new ArrayList<>();
        for (String name : given) {
            if (name.equals(STANDARD_INPUT) || !new File(name).isDirectory()) {
                all.add(name);
                continue;
            }
            try (Stream<Path> below = Files.walk(Path.of(name), FileVisitOption.FOLLOW_LINKS)) {
                List<String> files = below.filter(path ->
                                Files.isRegularFile(path) && !path.toFile().isHidden())
                        .map(Path::toString)
                        .sorted()
                        .toList();
                if (!all.addAll(files)) {
                    throw new IOException("there is no file in the folder " + name);
                }
            } catch (UncheckedIOException | AccessDeniedException e) {
                throw new IOException("cannot list the folder " + name + ": " + e.getMessage(), e);
            }
        }
        return all;
    }

    /** Their size together, or 0 if one of them is a pipe. */
    public long bytes() {
        return names.stream().allMatch(LogFiles::regular) ? bytes : 0;
    }

    List<String> names() {
        return names;
    }

    /** Whether it can be read twice, unlike a pipe. */
    static boolean regular(String name) {
        return !name.equals(STANDARD_INPUT) && Files.isRegularFile(Path.of(name));
    }

    /** {@code progress} hears the size of each piece that is read. */
    static InputStream open(String name, LongConsumer progress) throws IOException {
        return new ProxyInputStream(name.equals(STANDARD_INPUT) ? System.in : new FileInputStream(name)) {
            @Override
            protected void afterRead(int count) {
                progress.accept(Math.max(0, count));
            }
        };
    }
}
