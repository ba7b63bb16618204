/** What {@code pghush exec} needs: the environment that leads a command to the proxy, and the baseline of its floods. */
@NullMarked
package dev.pghush.server.exec;

import org.jspecify.annotations.NullMarked;
