/** The sockets: accepting, the handshakes, connecting, and relaying with back-pressure. */
@NullMarked
package dev.pghush.core.transport;

import org.jspecify.annotations.NullMarked;
