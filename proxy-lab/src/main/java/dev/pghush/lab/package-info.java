/** The entry point of the commands that exist only in a checkout. */
@NullMarked
package dev.pghush.lab;

import org.jspecify.annotations.NullMarked;
