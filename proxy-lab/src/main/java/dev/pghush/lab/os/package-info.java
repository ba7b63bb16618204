/** Processes, folders and ports that leave nothing behind. */
@NullMarked
package dev.pghush.lab.os;

import org.jspecify.annotations.NullMarked;
