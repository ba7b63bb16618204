/** Examines a database and the proxy's set-up, read-only. */
@NullMarked
package dev.pghush.server.doctor;

import org.jspecify.annotations.NullMarked;
