/** TLS for both legs: PEM files in, Netty contexts out. */
@NullMarked
package dev.pghush.core.tls;

import org.jspecify.annotations.NullMarked;
