package dev.pghush.core.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.protocol.FrameScanner;
import dev.pghush.core.protocol.NoticeView;
import dev.pghush.core.protocol.SqlState;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.PgMessageType;

/** Checks that the upstream's first answer is a frame, since a server in trouble, or another service, sends none. */
final class UpstreamGreeting extends ByteToMessageDecoder {
    static final String NOT_POSTGRESQL = "it does not speak PostgreSQL's protocol";

    /** As in libpq: a first message that claims to be longer is really text. */
    private static final int MAX_LENGTH = 30_000;

    private static final int MAX_TEXT = 1000;

    private final @Nullable Runnable retryInClear;
    private final Consumer<Throwable> failure;
    private boolean abandoned;

    /** {@code retryInClear}, if set, runs in place of an error with which pg_hba.conf rejects the connection. */
    UpstreamGreeting(@Nullable Runnable retryInClear, Consumer<Throwable> failure) {
        this.retryInClear = retryInClear;
        this.failure = failure;
    }

    /** Throws the text of an unframed error, once it has all come. */
    static void failOnUnframedError(ByteBuf in) throws IOException {
        int length = in.bytesBefore((byte) 0);
        if (length >= 0 || in.readableBytes() > MAX_TEXT) {
            int textBytes = Math.min(MAX_TEXT, length >= 0 ? length : MAX_TEXT) - 1;
            throw new IOException("it answered: "
                    + in.toString(in.readerIndex() + 1, textBytes, UTF_8).strip());
        }
    }

    @Override
    protected void decode(ChannelHandlerContext ctx, ByteBuf in, List<Object> out) throws IOException {
        if (abandoned) {
            in.skipBytes(in.readableBytes());
            return;
        }
        if (in.readableBytes() < FrameScanner.HEADER) {
            return;
        }
        byte type = in.getByte(in.readerIndex());
        int length = in.getInt(in.readerIndex() + 1);
        boolean error = type == PgMessageType.ERROR_RESPONSE;
        if (error && (length < Integer.BYTES || length > MAX_LENGTH)) {
            failOnUnframedError(in);
        } else if (!error
                && type != PgMessageType.NOTICE_RESPONSE
                && !(length <= MAX_LENGTH
                        && (type == PgMessageType.AUTHENTICATION_RESPONSE
                                || type == PgMessageType.NEGOTIATE_PROTOCOL_RESPONSE))) {
            throw new IOException(NOT_POSTGRESQL);
        } else if (!error || retryInClear == null) {
            ctx.pipeline().remove(this);
        } else if (in.readableBytes() > length) {
            Notice refusal = new NoticeView()
                    .wrap(in, in.readerIndex() + FrameScanner.HEADER, length - Integer.BYTES, length + 1, UTF_8);
            if (SqlState.NOT_AUTHORIZED.code().equals(String.valueOf(refusal.text(Field.SQLSTATE)))) {
                abandoned = true;
                retryInClear.run();
            } else {
                ctx.pipeline().remove(this);
            }
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext ctx) throws Exception {
        exceptionCaught(ctx, new ClosedChannelException());
        super.channelInactive(ctx);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
        if (!abandoned) {
            abandoned = true;
            failure.accept(cause);
        }
    }
}
