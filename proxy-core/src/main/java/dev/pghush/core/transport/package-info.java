/**
 * A connection's life: accepting, the handshakes, connecting, relaying and ending. A {@code ProxyRuntime} has routes, a
 * {@code Route} has connections, and a connection that has become a session has a {@code Relay}.
 */
@NullMarked
package dev.pghush.core.transport;

import org.jspecify.annotations.NullMarked;
