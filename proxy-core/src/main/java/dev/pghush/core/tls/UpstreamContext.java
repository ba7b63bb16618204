package dev.pghush.core.tls;

import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.SslContext;
import java.util.List;
import java.util.function.BooleanSupplier;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSessionContext;
import org.jspecify.annotations.Nullable;

/**
 * Makes the engines for the upstream. BoringSSL is faster and smaller, but the JDK knows more kinds of key. A server
 * shows its key only to a client that can check it, so the JDK is tried after BoringSSL has failed, and then stays in
 * use for as long as the server has such a key.
 */
final class UpstreamContext extends SslContext {
    private final SslContext first;
    private final @Nullable SslContext second;
    private final BooleanSupplier firstFits;

    /** {@code second} is null if {@code first} is already the JDK's. */
    UpstreamContext(SslContext first, @Nullable SslContext second, BooleanSupplier firstFits) {
        this.first = first;
        this.second = second;
        this.firstFits = firstFits;
    }

    /** The context for another handshake after one has failed, or null if there is no other. */
    @Nullable
    UpstreamContext fallback() {
        return second == null ? null : new UpstreamContext(second, null, firstFits);
    }

    @Override
    public SSLEngine newEngine(ByteBufAllocator allocator, String host, int port) {
        SSLEngine engine = current().newEngine(allocator, host, port);
        new ServerName(host).sendWith(engine);
        return engine;
    }

    @Override
    public SSLEngine newEngine(ByteBufAllocator allocator) {
        return current().newEngine(allocator);
    }

    @Override
    public boolean isClient() {
        return true;
    }

    @Override
    public List<String> cipherSuites() {
        return current().cipherSuites();
    }

    @Override
    @SuppressWarnings("deprecation") // SslContext demands it.
    public io.netty.handler.ssl.ApplicationProtocolNegotiator applicationProtocolNegotiator() {
        return current().applicationProtocolNegotiator();
    }

    @Override
    public SSLSessionContext sessionContext() {
        return current().sessionContext();
    }

    private SslContext current() {
        return second == null || firstFits.getAsBoolean() ? first : second;
    }
}
