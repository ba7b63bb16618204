package dev.pghush.lab.os;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;

/** A temporary folder. */
public final class Scratch implements AutoCloseable {
    private final Path path;
    private final Cleanup cleanup;

    /** Makes one that other users may enter, since servers that refuse root run as another. */
    public Scratch() throws IOException {
        Path made = Files.setPosixFilePermissions(
                Files.createTempDirectory("pghush-"), PosixFilePermissions.fromString("rwxr-xr-x"));
        path = made;
        cleanup = new Cleanup(() -> org.apache.commons.io.FileUtils.deleteDirectory(made.toFile()));
    }

    /** The folder. */
    public Path path() {
        return path;
    }

    /** Writes a file in one step, so that no reader sees half of it. */
    public Path write(String name, String content) throws IOException {
        return Files.move(
                Files.writeString(path.resolve(name + ".new"), content),
                path.resolve(name),
                StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public void close() {
        cleanup.close();
    }
}
