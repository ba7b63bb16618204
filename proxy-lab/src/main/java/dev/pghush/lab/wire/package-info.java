/** The protocol over plain sockets, written apart from the proxy's own code so that it can judge it. */
@NullMarked
package dev.pghush.lab.wire;

import org.jspecify.annotations.NullMarked;
