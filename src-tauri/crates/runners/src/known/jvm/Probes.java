package umpire;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Collection;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.ToIntFunction;
import org.objectweb.asm.AnnotationVisitor;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Reads and marks the lines of class files. It is compiled against the build tool's own ASM. */
public final class Probes {
    private static final int API = Arrays.stream(Opcodes.class.getFields())
            .filter(field -> field.getName().matches("ASM\\d+"))
            .mapToInt(field -> Integer.parseInt(field.getName().substring(3)) << 16)
            .max()
            .getAsInt();
    /** Where a class file has the low byte of its version. */
    private static final int VERSION = 7;

    /** ASM refuses a version that is newer than itself, though it copies what it does not know. */
    private static ClassReader reader(byte[] bytes) {
        byte[] older = bytes.clone();
        older[VERSION] = (byte) Math.min(older[VERSION] & 0xff, Opcodes.V1_8);
        return new ClassReader(older);
    }

    /** As `shop/Cart.java`, or null if the compiler left it out. */
    public static String sourceOf(byte[] bytes) {
        ClassReader reader = reader(bytes);
        String[] found = {null};
        reader.accept(new ClassVisitor(API) {
            @Override
            public void visitSource(String file, String debug) {
                if (file != null) found[0] = packageOf(reader.getClassName()) + file;
            }
        }, ClassReader.SKIP_CODE);
        return found[0];
    }

    public static byte[] instrument(byte[] bytes, ToIntFunction<String> numbers) {
        String source = sourceOf(bytes);
        ClassReader reader = reader(bytes);
        ClassWriter writer = new ClassWriter(reader, 0);
        reader.accept(new ClassVisitor(API, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String generic, String[] errors) {
                return new Marker(super.visitMethod(access, name, type, generic, errors), source, numbers);
            }
        }, 0);
        byte[] marked = writer.toByteArray();
        marked[VERSION] = bytes[VERSION];
        return marked;
    }

    /** Calls Agent.hit ahead of each line's first instruction, which is after the frame that a jump needs. */
    private static final class Marker extends MethodVisitor {
        private final Set<Integer> starting = new TreeSet<>();
        private final String source;
        private final ToIntFunction<String> numbers;

        Marker(MethodVisitor next, String source, ToIntFunction<String> numbers) {
            super(API, next);
            this.source = source;
            this.numbers = numbers;
        }

        private MethodVisitor marked() {
            for (int line : starting) {
                mv.visitLdcInsn(numbers.applyAsInt(source + "\t" + line));
                mv.visitMethodInsn(Opcodes.INVOKESTATIC, "umpire/Agent", "hit", "(I)V", false);
            }
            starting.clear();
            return mv;
        }

        @Override
        public void visitLineNumber(int line, Label start) {
            starting.add(line);
            mv.visitLineNumber(line, start);
        }

        @Override
        public void visitTypeInsn(int code, String type) {
            // Frames name a new object by the place of its NEW, which must stay at its label.
            (code == Opcodes.NEW ? mv : marked()).visitTypeInsn(code, type);
            marked();
        }

        @Override
        public void visitMaxs(int stack, int locals) {
            mv.visitMaxs(stack + 1, locals);
        }

        @Override public void visitInsn(int code) { marked().visitInsn(code); }
        @Override public void visitIntInsn(int code, int value) { marked().visitIntInsn(code, value); }
        @Override public void visitVarInsn(int code, int slot) { marked().visitVarInsn(code, slot); }
        @Override public void visitIincInsn(int slot, int by) { marked().visitIincInsn(slot, by); }
        @Override public void visitJumpInsn(int code, Label to) { marked().visitJumpInsn(code, to); }
        @Override public void visitLdcInsn(Object value) { marked().visitLdcInsn(value); }

        @Override
        public void visitFieldInsn(int code, String owner, String name, String type) {
            marked().visitFieldInsn(code, owner, name, type);
        }

        @Override
        public void visitMethodInsn(int code, String owner, String name, String type, boolean isInterface) {
            marked().visitMethodInsn(code, owner, name, type, isInterface);
        }

        @Override
        public void visitInvokeDynamicInsn(String name, String type, Handle maker, Object... with) {
            marked().visitInvokeDynamicInsn(name, type, maker, with);
        }

        @Override
        public void visitTableSwitchInsn(int least, int most, Label other, Label... cases) {
            marked().visitTableSwitchInsn(least, most, other, cases);
        }

        @Override
        public void visitLookupSwitchInsn(Label other, int[] keys, Label[] cases) {
            marked().visitLookupSwitchInsn(other, keys, cases);
        }

        @Override
        public void visitMultiANewArrayInsn(String type, int depth) {
            marked().visitMultiANewArrayInsn(type, depth);
        }
    }

    /** What lines.rs reads of the watched sources' classes in these folders. */
    public static String list(Collection<File> compiled, Collection<String> watched) throws IOException {
        StringBuilder list = new StringBuilder();
        for (String name : (Iterable<String>) watched.stream().map(Probes::packageOf).distinct()::iterator) {
            for (File folder : compiled) {
                File[] files = new File(folder, name).listFiles(file -> file.getName().endsWith(".class"));
                for (File file : files == null ? new File[0] : files) {
                    String source = name + file.getName().split("[$.]")[0] + ".java";
                    try {
                        byte[] bytes = Files.readAllBytes(file.toPath());
                        source = sourceOf(bytes);
                        if (watched.contains(source)) listClass(reader(bytes), source, list);
                    } catch (RuntimeException unreadable) {
                        list.append("unsure\t").append(source).append('\n');
                    }
                }
            }
        }
        return list.toString();
    }

    /** Leaves out the methods that the compiler or a tool wrote. */
    private static void listClass(ClassReader reader, String source, StringBuilder list) {
        if ((reader.getAccess() & Opcodes.ACC_SYNTHETIC) != 0) return;
        boolean[] hasCode = {false};
        boolean[] hasLines = {false};
        reader.accept(new ClassVisitor(API) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String generic, String[] errors) {
                return new MethodVisitor(API) {
                    boolean isWritten = (access & Opcodes.ACC_SYNTHETIC) == 0 || name.startsWith("lambda$");

                    @Override
                    public AnnotationVisitor visitAnnotation(String annotation, boolean isVisible) {
                        isWritten &= !annotation.endsWith("Generated;");
                        return null;
                    }

                    @Override
                    public void visitCode() {
                        hasCode[0] = true;
                    }

                    @Override
                    public void visitLineNumber(int line, Label start) {
                        hasLines[0] = true;
                        if (isWritten) list.append("has\t").append(source).append('\t').append(line).append('\n');
                    }
                };
            }
        }, ClassReader.SKIP_FRAMES);
        if (hasLines[0] || !hasCode[0]) list.append("compiled\t").append(source).append('\n');
    }

    private static String packageOf(String name) {
        return name.substring(0, name.lastIndexOf('/') + 1);
    }
}
