package dev.pghush.core.internal.socket;

import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.memory.Weight;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.ssl.ReferenceCountedOpenSslEngine;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import java.util.function.Consumer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.jspecify.annotations.Nullable;

/**
 * TLS on one leg. The engine is given whole records only and is always emptied, so that it holds no data of its own.
 * All that is kept between reads is the start of a record whose rest has not arrived.
 *
 * <p>When the budget has no room even for that, it reads a record's header alone, and leaves the rest in the socket until
 * all of it is there. So peers that stop within their records hold up nobody else.
 */
public final class Tls {
    private static final int HEADER = 5;

    /** The longest record that TLS 1.2 allows. */
    static final int MAX_RECORD = HEADER + 16 * 1024 + 2048;

    // The first and the last type of record: change_cipher_spec and application_data.
    private static final int FIRST_TYPE = 20;
    private static final int LAST_TYPE = 23;

    /** What a read leads to. */
    enum Next {
        MORE,
        /** The next read must wait until the socket says that it is readable, or there is {@link #canKeepRecord room}. */
        REST_OF_RECORD,
        CLOSE_NOTIFY,
        END
    }

    private final SSLEngine engine;
    private final IoLoop loop;
    private final Consumer<ByteBuf> output;

    private @Nullable ByteBuf partial;

    /** Whether the socket has been told to stay quiet until the rest of the record is there. */
    private boolean awaitingRest;

    private boolean established;

    Tls(SSLEngine engine, IoLoop loop, Consumer<ByteBuf> output) {
        this.engine = engine;
        this.loop = loop;
        this.output = output;
        HalfClose.allow(engine);
    }

    /** The engine, to ask what was agreed. */
    public SSLEngine engine() {
        return engine;
    }

    /** What it takes beyond the usual {@link Weight#TLS}. */
    public Weight extraWeight() {
        return engine instanceof ReferenceCountedOpenSslEngine ? Weight.NONE : Weight.JDK_TLS;
    }

    /** Whether the handshake is done. */
    public boolean established() {
        return established;
    }

    /** Whether this side shows the same certificate as the peer of another leg. */
    public boolean showsCertificateOf(Tls other) {
        try {
            return engine.getSession()
                    .getLocalCertificates()[0]
                    .equals(other.engine.getSession().getPeerCertificates()[0]);
        } catch (SSLPeerUnverifiedException e) {
            return false;
        }
    }

    /** Tells the peer that nothing more follows. */
    public void sayGoodbye() {
        engine.closeOutbound();
        try {
            write(Unpooled.EMPTY_BUFFER);
        } catch (SSLException e) {
            // The socket's end says as much.
        }
    }

    void begin(ByteBuf first) throws SSLException {
        if (first.isReadable()) {
            partial = loop.budget().keep(null, first);
        }
        if (engine.getUseClientMode()) {
            engine.beginHandshake();
            answer();
        }
    }

    /** Reads about {@code max} bytes, appends what they decrypt to, and says what comes next. */
    Next read(Socket socket, ByteBuf plain, int max) throws IOException {
        boolean canKeep = canKeepRecord();
        ByteBuf records = loop.encryptedInput.clear();
        if (partial != null) {
            records.writeBytes(partial);
            partial.release();
            partial = null;
        }
        int wanted = canKeep ? max : awaitingRest ? missing(records) : HEADER - records.readableBytes();
        if (awaitingRest) {
            awaitingRest = false;
            socket.readableAt(1);
        }
        int count = wanted > 0 ? socket.read(records, wanted) : 0;
        // A read that stops at the end of a record leaves nothing to keep, should the leg now have to wait.
        for (int missing; canKeep && count == wanted && (missing = missing(records)) > 0; ) {
            wanted = missing;
            count = readOn(socket, records, missing);
        }
        if (!decrypt(records, plain)) {
            return Next.CLOSE_NOTIFY;
        } else if (count < 0) {
            return Next.END;
        } else if (!records.isReadable()) {
            return Next.MORE;
        }
        awaitingRest = !canKeep && records.readableBytes() >= HEADER;
        if (awaitingRest) {
            socket.readableAt(missing(records));
        }
        partial = loop.budget().keep(null, records);
        return awaitingRest ? Next.REST_OF_RECORD : Next.MORE;
    }

    /** Whether the budget has room for the start of a record. */
    boolean canKeepRecord() {
        return loop.budget().allows(Budget.Use.TLS_RECORD, MAX_RECORD);
    }

    /** Encrypts all of some bytes. */
    void write(ByteBuf plain) throws SSLException {
        ByteBuf records = loop.encryptedOutput.clear();
        SSLEngineResult result;
        do {
            if (records.writableBytes() < MAX_RECORD) {
                output.accept(records);
                records.clear();
            }
            result = engine.wrap(
                    plain.nioBuffer(), records.internalNioBuffer(records.writerIndex(), records.writableBytes()));
            plain.skipBytes(result.bytesConsumed());
            records.writerIndex(records.writerIndex() + result.bytesProduced());
            note(result);
        } while (result.bytesProduced() > 0
                && (plain.isReadable() || result.getHandshakeStatus() == HandshakeStatus.NEED_WRAP));
        if (records.isReadable()) {
            output.accept(records);
        }
        if (plain.isReadable()) {
            throw new SSLException("it takes no more data");
        }
    }

    void release() {
        if (partial != null) {
            partial.release();
            partial = null;
        }
        ReferenceCountUtil.release(engine);
    }

    /** An error must not lose the records that came before it, and the next read meets the end anyway. */
    private static int readOn(Socket socket, ByteBuf records, int bytes) {
        try {
            return socket.read(records, bytes);
        } catch (IOException e) {
            return 0;
        }
    }

    /** Decrypts the whole records, and returns false if one of them ended the input. */
    private boolean decrypt(ByteBuf records, ByteBuf plain) throws SSLException {
        try {
            for (int size; (size = sizeAt(records, records.readerIndex())) <= records.readableBytes(); ) {
                SSLEngineResult result = engine.unwrap(
                        records.internalNioBuffer(records.readerIndex(), size),
                        plain.internalNioBuffer(plain.writerIndex(), plain.writableBytes()));
                records.skipBytes(result.bytesConsumed());
                plain.writerIndex(plain.writerIndex() + result.bytesProduced());
                note(result);
                if (result.getStatus() == Status.CLOSED || (result.bytesProduced() == 0 && HalfClose.seen(engine))) {
                    return false;
                }
                boolean answered = result.getHandshakeStatus() != HandshakeStatus.NOT_HANDSHAKING && answer();
                if (result.bytesConsumed() == 0 && !answered) {
                    throw new SSLException("a record cannot be read");
                }
            }
            return true;
        } catch (SSLException e) {
            // The engine has an alert that tells the peer why.
            sayGoodbye();
            throw e;
        }
    }

    /** Does the engine's part of a handshake, and returns whether there was any. */
    private boolean answer() throws SSLException {
        boolean worked = false;
        while (!engine.isOutboundDone()) {
            HandshakeStatus status = engine.getHandshakeStatus();
            if (status == HandshakeStatus.NEED_TASK) {
                for (Runnable task; (task = engine.getDelegatedTask()) != null; ) {
                    task.run();
                }
            } else if (status == HandshakeStatus.NEED_WRAP) {
                write(Unpooled.EMPTY_BUFFER);
            } else {
                break;
            }
            worked = true;
        }
        return worked;
    }

    private void note(SSLEngineResult result) {
        established |= result.getHandshakeStatus() == HandshakeStatus.FINISHED;
    }

    /** How many bytes the last record lacks, or its header if that is not whole. */
    private static int missing(ByteBuf records) throws SSLException {
        int end = records.readerIndex();
        while (end < records.writerIndex()) {
            end += sizeAt(records, end);
        }
        return end - records.writerIndex();
    }

    private static int sizeAt(ByteBuf records, int index) throws SSLException {
        if (records.writerIndex() - index < HEADER) {
            return HEADER;
        }
        int type = records.getByte(index);
        int size = HEADER + records.getUnsignedShort(index + 3);
        if (type < FIRST_TYPE || type > LAST_TYPE || size > MAX_RECORD) {
            throw new SSLException("it sent something else");
        }
        return size;
    }
}
