package dev.pghush.core.internal.socket;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.core.internal.memory.Budget;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * One side of a session: a socket, its TLS, and the bytes that are kept for it.
 *
 * <p>A leg only records what has happened to its socket and wakes its owner, who looks at those facts and acts. Writing
 * never calls back and never throws. An owner that cannot use input leaves it unread, and is not woken for more until
 * it reads again: that is all there is to back-pressure.
 */
public final class Leg {
    /** A larger piece is worth a write of its own. */
    private static final int SMALL_PIECE = 8 * 1024;

    /** No turn writes this much, so more can only be answers to TLS messages from a peer that never reads. */
    private static final int MAX_UNSENT = 1 << 20;

    private static final long RECHECK_NANOS = SECONDS.toNanos(1);

    /** How far the output has come. */
    private enum Output {
        OPEN,
        /** It ends once the unsent bytes are out. */
        ENDING,
        ENDED,
        /** The peer takes nothing more, and whatever is sent is dropped. */
        BROKEN
    }

    /** What is known of the input. */
    private enum Input {
        /** Nothing waits, and the socket will tell when that changes. */
        QUIET,
        WAITING,
        /** Part of a TLS record waits, and the socket will tell when all of it does. */
        INCOMPLETE,
        ENDED
    }

    /** What is known of the room in the socket. */
    private enum Writable {
        UNKNOWN,
        ASKED,
        YES
    }

    private final IoLoop loop;
    private final Socket socket;
    private Runnable owner = () -> {};
    private @Nullable Tls tls;

    private Input input = Input.QUIET;
    private @Nullable ByteBuf unread;
    private boolean hungUp;
    private boolean closeNotified;
    private boolean recheckDue;

    private Output output = Output.OPEN;
    private @Nullable ByteBuf unsent;
    private Writable writable = Writable.UNKNOWN;
    private long sent;
    private long written;
    private long writtenAtLatestInput;

    /** Takes over a connected socket. */
    public Leg(IoLoop loop, Socket socket) {
        this.loop = loop;
        this.socket = socket;
        socket.watch(loop.executor(), this::happened);
    }

    /** Says who is woken from now on. Each time, the owner must end with {@link #settle}, or close the leg. */
    public void handTo(Runnable next) {
        owner = next;
    }

    /** Whether {@link #read} may give something new. */
    public boolean readable() {
        return input == Input.WAITING && !closeNotified;
    }

    /** Stops listening for input until the next read. */
    public void ignoreInput() {
        if (input == Input.QUIET) {
            input = Input.WAITING;
        }
    }

    /**
     * Gives what was put back and then new input: about {@code max} bytes in all at most, and perhaps none. The buffer
     * is the loop's, and holds them until the next read of any leg.
     *
     * @throws SSLException if the peer broke TLS. Any other failure only ends the input and breaks the output.
     */
    public ByteBuf read(int max) throws SSLException {
        ByteBuf bytes = loop.input.clear();
        if (unread != null) {
            bytes.writeBytes(unread);
            unread.release();
            unread = null;
        }
        int wanted = max - bytes.readableBytes();
        if (!inputEnded() && input != Input.INCOMPLETE && wanted > 0) {
            try {
                if (tls == null) {
                    input = socket.read(bytes, wanted) < 0 ? Input.ENDED : Input.QUIET;
                } else {
                    readTls(tls, bytes, wanted);
                }
            } catch (IOException e) {
                input = Input.ENDED;
                breakOutput();
                // The good records ahead of a bad one matter more than the complaint.
                if (e instanceof SSLException broken && !bytes.isReadable()) {
                    throw broken;
                }
            }
        } else if (readable()) {
            // What was put back has filled this read. Unless the socket tells again what waits, nobody comes for it.
            input = Input.QUIET;
        }
        if (bytes.isReadable()) {
            writtenAtLatestInput = written;
        }
        return bytes;
    }

    /** Keeps what is left of the latest read for the next one. */
    public void putBack(ByteBuf rest) {
        if (rest.isReadable()) {
            unread = loop.budget().keep(unread, rest);
        }
    }

    /** How many bytes have been put back. */
    public int unreadBytes() {
        return unread == null ? 0 : unread.readableBytes();
    }

    /** Reads and drops what waits, without decrypting it. */
    public void skipInput() {
        dropUnread();
        if (input == Input.WAITING) {
            try {
                input = socket.read(loop.input.clear(), Budget.MAX_READ) < 0 ? Input.ENDED : Input.QUIET;
            } catch (IOException e) {
                input = Input.ENDED;
                breakOutput();
            }
        }
    }

    /** Whether a read has met the end, of the socket or of TLS. */
    public boolean inputEnded() {
        return input == Input.ENDED || closeNotified;
    }

    /** Whether it has met the socket's own end. Behind a close_notify, only {@link #skipInput} looks for that. */
    public boolean socketEnded() {
        return input == Input.ENDED;
    }

    /** Whether the peer is known to have ended its output, though not all of it may have been read. */
    public boolean hungUp() {
        return hungUp || inputEnded();
    }

    /** Sends bytes and releases their buffer. Small pieces wait for {@link #settle}. */
    @SuppressWarnings("ReferenceEquality") // Only the loop's own buffer is meant.
    public void send(ByteBuf bytes) {
        sent += bytes.readableBytes();
        try {
            boolean wholeRead = bytes == loop.input;
            if (wholeRead || (bytes.readableBytes() > SMALL_PIECE && bytes.isDirect())) {
                flush();
                encryptAndWrite(bytes);
            } else {
                gather(bytes);
            }
        } finally {
            bytes.release();
        }
    }

    /** How many bytes have been given to {@link #send}. */
    public long sent() {
        return sent;
    }

    /** Whether the peer has left some bytes untaken. */
    public boolean blocked() {
        return unsent != null;
    }

    /** Whether bytes wait for a living peer, here or in the system. Asking costs a system call. */
    public boolean holdsOutput() {
        return !broken() && (blocked() || socket.holdsOutput(written - writtenAtLatestInput));
    }

    /** Whether the socket is sure to take a small read. If that is not known, the owner is woken once it is. */
    public boolean confirmRoom() {
        if (writable == Writable.UNKNOWN) {
            writable = Writable.ASKED;
        }
        return writable == Writable.YES || output != Output.OPEN;
    }

    /**
     * How many bytes the socket has taken. A slow reader frees too little room for the socket to tell, so this first
     * tries to write, and wakes the owner.
     */
    public long progress() {
        happened(Socket.WRITABLE);
        return written;
    }

    /** Ends the output behind all that was sent, and goes on reading. */
    public void endOutput() {
        flush();
        if (output == Output.OPEN) {
            output = Output.ENDING;
            writeUnsent();
        }
    }

    /** Prepares for a close soon: see {@link Socket#widen}. */
    public void widen() {
        socket.widen();
    }

    /** Whether more may be sent. */
    public boolean outputOpen() {
        return output == Output.OPEN;
    }

    /** Drops what is unsent, and all that is sent from now on. */
    public void breakOutput() {
        output = Output.BROKEN;
        if (unsent != null) {
            unsent.release();
            unsent = null;
        }
    }

    /** Whether the peer is known to take nothing more. */
    public boolean broken() {
        return output == Output.BROKEN;
    }

    /**
     * Encrypts from here on, and takes over the engine.
     *
     * @param first what has been read of the peer's handshake
     */
    public Tls startTls(SSLEngine engine, ByteBuf first) throws SSLException {
        flush();
        tls = new Tls(engine, loop, this::write);
        tls.begin(first);
        ignoreInput();
        return tls;
    }

    /** The leg's TLS, if it has any. */
    public @Nullable Tls tls() {
        return tls;
    }

    /** Writes the small pieces that were sent. */
    public void flush() {
        if (loop.gatheredFor == this) {
            loop.gatheredFor = null;
            encryptAndWrite(loop.gathered);
            loop.gathered.clear();
        }
    }

    /** Ends a turn: it flushes, and asks the socket for the events that are now of use. */
    public void settle() {
        flush();
        socket.want(
                input == Input.QUIET || input == Input.INCOMPLETE,
                unsent != null || (writable == Writable.ASKED && output == Output.OPEN));
    }

    /** Closes at once, and drops what is unsent. */
    public void close() {
        release();
        socket.close();
    }

    /** Closes so that the peer's next write fails. */
    public void reset() {
        release();
        socket.reset();
    }

    private void happened(int events) {
        if ((events & Socket.READABLE) != 0 && input != Input.ENDED) {
            input = Input.WAITING;
        }
        if (events != Socket.READABLE) {
            hungUp |= (events & Socket.HUNG_UP) != 0;
            if ((events & Socket.GONE) != 0) {
                breakOutput();
            }
            if ((events & Socket.WRITABLE) != 0) {
                writable = Writable.YES;
                writeUnsent();
            }
        }
        owner.run();
    }

    private void readTls(Tls from, ByteBuf bytes, int max) throws IOException {
        Tls.Next next = from.read(socket, bytes, max);
        closeNotified = next == Tls.Next.CLOSE_NOTIFY;
        input = next == Tls.Next.END ? Input.ENDED : next == Tls.Next.REST_OF_RECORD ? Input.INCOMPLETE : Input.QUIET;
        recheckLater();
    }

    /** Not every network tells of an end that lies behind half a record. A read finds it, once there is room for one. */
    @SuppressWarnings("FutureReturnValueIgnored") // After a close it does nothing.
    private void recheckLater() {
        if (input != Input.INCOMPLETE || recheckDue) {
            return;
        }
        recheckDue = true;
        loop.after(RECHECK_NANOS, () -> {
            recheckDue = false;
            if (input == Input.INCOMPLETE && tls != null && tls.canKeepRecord()) {
                happened(Socket.READABLE);
            }
            recheckLater();
        });
    }

    private void gather(ByteBuf bytes) {
        if (loop.gatheredFor != null && loop.gatheredFor != this) {
            loop.gatheredFor.flush();
        }
        while (bytes.isReadable()) {
            if (!loop.gathered.isWritable()) {
                flush();
            }
            loop.gatheredFor = this;
            loop.gathered.writeBytes(bytes, Math.min(bytes.readableBytes(), loop.gathered.writableBytes()));
        }
    }

    private void encryptAndWrite(ByteBuf bytes) {
        if (tls == null) {
            write(bytes);
        } else if (output == Output.OPEN) {
            try {
                tls.write(bytes);
            } catch (SSLException e) {
                breakOutput();
            }
        }
    }

    private void write(ByteBuf bytes) {
        if (output == Output.OPEN && unsent == null) {
            offer(bytes);
        }
        if (output == Output.OPEN && bytes.isReadable()) {
            unsent = loop.budget().keep(unsent, bytes);
            if (unsent.readableBytes() > MAX_UNSENT) {
                breakOutput();
            }
        }
    }

    private void writeUnsent() {
        if (unsent != null) {
            offer(unsent);
        }
        if (unsent != null && !unsent.isReadable()) {
            unsent.release();
            unsent = null;
        }
        if (unsent == null && output == Output.ENDING) {
            try {
                output = Output.ENDED;
                socket.shutdownOutput();
            } catch (IOException e) {
                breakOutput();
            }
        }
    }

    private void offer(ByteBuf bytes) {
        int before = bytes.readableBytes();
        // A write uses up the room that was there, but whoever has asked for room must still be woken.
        if (writable == Writable.YES) {
            writable = Writable.UNKNOWN;
        }
        try {
            socket.write(bytes);
            written += before - bytes.readableBytes();
        } catch (IOException e) {
            breakOutput();
        }
    }

    private void dropUnread() {
        if (unread != null) {
            unread.release();
            unread = null;
        }
    }

    private void release() {
        flush();
        breakOutput();
        dropUnread();
        input = Input.ENDED;
        owner = () -> {};
        if (tls != null) {
            tls.release();
            tls = null;
        }
    }
}
