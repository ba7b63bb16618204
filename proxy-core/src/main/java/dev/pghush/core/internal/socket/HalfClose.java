package dev.pghush.core.internal.socket;

import io.netty.handler.ssl.ReferenceCountedOpenSslEngine;
import io.netty.internal.tcnative.SSL;
import java.lang.reflect.Field;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;

/**
 * Lets a peer end its TLS output and still get its answer, as it does from PostgreSQL. BoringSSL can write on after a
 * close_notify, but Netty's engine closes both directions then, unless it believes that it has done so already. It has
 * no setting for that, so this sets its private flag. A test fails if a later Netty is different.
 */
final class HalfClose {
    private static final @Nullable Field RECEIVED_SHUTDOWN = flag();

    private HalfClose() {}

    static void allow(SSLEngine engine) {
        if (RECEIVED_SHUTDOWN != null && engine instanceof ReferenceCountedOpenSslEngine) {
            try {
                RECEIVED_SHUTDOWN.setBoolean(engine, true);
            } catch (IllegalAccessException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    /** Whether the peer's close_notify has come, which such an engine no longer says. */
    static boolean seen(SSLEngine engine) {
        return engine instanceof ReferenceCountedOpenSslEngine boring
                && boring.sslPointer() != 0
                && (SSL.getShutdown(boring.sslPointer()) & SSL.SSL_RECEIVED_SHUTDOWN) != 0;
    }

    private static @Nullable Field flag() {
        try {
            Field field = ReferenceCountedOpenSslEngine.class.getDeclaredField("receivedShutdown");
            return field.trySetAccessible() ? field : null;
        } catch (NoSuchFieldException e) {
            return null;
        }
    }
}
