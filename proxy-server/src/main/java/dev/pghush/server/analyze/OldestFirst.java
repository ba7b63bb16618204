package dev.pghush.server.analyze;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Passes on a file's lines with the oldest first, as the limits must see them. The wrapper's times in the first block show
 * which way the file runs. If it runs backward, its blocks wait in a temporary file until the oldest has come.
 */
final class OldestFirst {
    private static final int BLOCK_BYTES = 1 << 20;
    private static final int BUFFER_BYTES = 64 << 10;

    private record Block(String file, long position, int lines) {}

    private final ReadCounts counts;
    private final Consumer<Line> reader;
    private final List<Line> held = new ArrayList<>();
    private final Deque<Block> blocks = new ArrayDeque<>();
    private long heldBytes;
    private boolean forward;
    private @Nullable FileChannel spool;

    OldestFirst(ReadCounts counts, Consumer<Line> reader) {
        this.counts = counts;
        this.reader = reader.andThen(counts::inOrder);
    }

    void take(Line line) {
        if (forward || (line.time == Timestamps.NONE && heldBytes == 0 && spool == null)) {
            reader.accept(line);
            return;
        }
        held.add(line);
        heldBytes += line.bytes;
        if (heldBytes >= BLOCK_BYTES && backward()) {
            store();
        } else if (heldBytes >= BLOCK_BYTES) {
            forward = true;
            pass(false);
        }
    }

    /** Passes on all that waits. The next file may run the other way. */
    void endFile() throws IOException {
        pass(backward());
        forward = false;
        try (FileChannel file = spool) {
            while (file != null && !blocks.isEmpty()) {
                load(file, blocks.pop());
                pass(true);
            }
        } finally {
            spool = null;
        }
    }

    private boolean backward() {
        int steps = 0;
        long before = Timestamps.NONE;
        for (Line line : held) {
            if (line.time != Timestamps.NONE) {
                steps += before == Timestamps.NONE ? 0 : Long.signum(line.time - before);
                before = line.time;
            }
        }
        return steps < 0 || spool != null;
    }

    private void pass(boolean reversed) {
        if (reversed) {
            counts.newestFirst = true;
            Collections.reverse(held);
        }
        if (held.stream().allMatch(line -> line.wrapper.unordered() && line.time != Timestamps.NONE)) {
            held.sort(Comparator.comparingLong(line -> line.time));
        }
        held.forEach(reader);
        held.clear();
        heldBytes = 0;
    }

    private void store() {
        try {
            if (spool == null) {
                spool = FileChannel.open(Files.createTempFile("pghush-", ".log"), READ, WRITE, DELETE_ON_CLOSE);
            }
            blocks.push(new Block(held.get(0).file, spool.position(), held.size()));
            DataOutputStream out =
                    new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(spool), BUFFER_BYTES));
            for (Line line : held) {
                write(out, line.text);
                out.writeLong(line.bytes);
                out.writeLong(line.number);
                out.writeByte(line.wrapper.ordinal());
                out.writeLong(line.time);
                write(out, line.program);
                write(out, line.writer);
                write(out, line.sqlState);
                out.writeBoolean(line.partial);
            }
            out.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(new IOException(
                    "it has the newest line first, and turning it round takes a temporary file (" + e.getMessage()
                            + "); export it oldest first, or name a folder with JAVA_OPTS=-Djava.io.tmpdir=FOLDER",
                    e));
        }
        held.clear();
        heldBytes = 0;
    }

    private void load(FileChannel file, Block block) throws IOException {
        DataInputStream in = new DataInputStream(
                new BufferedInputStream(Channels.newInputStream(file.position(block.position)), BUFFER_BYTES));
        Wrapper[] wrappers = Wrapper.values();
        while (held.size() < block.lines) {
            Line line = new Line(text(in), in.readLong(), block.file, in.readLong());
            line.unwrap(wrappers[in.readByte()], in.readLong(), text(in), text(in));
            line.sqlState = text(in);
            line.partial = in.readBoolean();
            held.add(line);
        }
    }

    private static void write(DataOutputStream out, String text) throws IOException {
        byte[] bytes = text.getBytes(UTF_8);
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    private static String text(DataInputStream in) throws IOException {
        return new String(in.readNBytes(in.readInt()), UTF_8);
    }
}
