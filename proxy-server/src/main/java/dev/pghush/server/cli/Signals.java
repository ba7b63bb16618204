package dev.pghush.server.cli;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Handles signals through sun.misc.Signal. The JDK supports that class, but javac warns wherever it is named. */
final class Signals {
    private static final Logger LOG = LoggerFactory.getLogger(Signals.class);

    private Signals() {}

    static void on(String name, Runnable action) {
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            Object handling = java.lang.reflect.Proxy.newProxyInstance(
                    Signals.class.getClassLoader(), new Class<?>[] {handler}, (self, method, arguments) -> {
                        action.run();
                        return null;
                    });
            signal.getMethod("handle", signal, handler)
                    .invoke(null, signal.getConstructor(String.class).newInstance(name), handling);
        } catch (ReflectiveOperationException e) {
            LOG.warn("SIG{} cannot be handled on this system.", name);
        }
    }
}
