import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.io.PrintWriter;
import java.nio.file.*;
import java.util.List;
import java.util.stream.*;
import javax.lang.model.element.*;
import javax.lang.model.type.*;
import javax.lang.model.util.Types;
import javax.tools.*;

/**
 * Prints what javac makes of the sources of one module of the JDK: a line for the type of each expression, and for the
 * declaration that each name or call means. A line has, between tabs, the file, the start, the end, a kind and a value.
 */
public final class Attribute extends TreePathScanner<Void, Void> {
    private static final PrintWriter OUT = new PrintWriter(System.out);
    private final Trees trees;
    private final Types types;
    private final CompilationUnitTree unit;

    private Attribute(JavacTask task, CompilationUnitTree unit) {
        this.trees = Trees.instance(task);
        this.types = task.getTypes();
        this.unit = unit;
    }

    public static void main(String[] arguments) throws Exception {
        Path folder = Path.of(arguments[0]);
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        List<Path> paths = Files.walk(folder).filter(path -> path.toString().endsWith(".java") && !path.endsWith("module-info.java")).collect(Collectors.toList());
        List<String> options = List.of("-proc:none", "-nowarn", "--patch-module", folder.getFileName() + "=" + folder);
        Iterable<? extends JavaFileObject> files = compiler.getStandardFileManager(null, null, null).getJavaFileObjectsFromPaths(paths);
        JavacTask task = (JavacTask) compiler.getTask(null, null, null, options, null, files);
        Iterable<? extends CompilationUnitTree> units = task.parse();
        task.analyze();
        for (CompilationUnitTree unit : units) {
            new Attribute(task, unit).scan(unit, null);
        }
        OUT.flush();
    }

    @Override
    public Void scan(Tree tree, Void nothing) {
        if (tree instanceof ExpressionTree && trees.getSourcePositions().getEndPosition(unit, tree) > 0) {
            TreePath path = new TreePath(getCurrentPath(), tree);
            Element element = trees.getElement(path);
            TypeMirror type = trees.getTypeMirror(path);
            boolean isName = tree instanceof IdentifierTree || tree instanceof MemberSelectTree;
            if (tree instanceof MethodInvocationTree || tree instanceof NewClassTree) {
                print(tree, "call", declaration(element));
            } else if (isName && element instanceof VariableElement) {
                print(tree, "name", declaration(element));
            } else if (isName && element instanceof TypeElement) {
                print(tree, "name", "class " + element.getSimpleName());
            }
            if (type != null && (!isName || element instanceof VariableElement)) {
                print(tree, "type", simple(type));
            }
        }
        return super.scan(tree, nothing);
    }

    /** A local's name, or a member's class and name, with the types that a method takes. */
    private String declaration(Element element) {
        if (element == null) {
            return "none";
        }
        boolean isMember = element.getKind().isField() || element instanceof ExecutableElement;
        String name = (isMember ? element.getEnclosingElement().getSimpleName() + "." : "") + element.getSimpleName();
        if (element instanceof ExecutableElement) {
            Stream<String> taken = ((ExecutableElement) element).getParameters().stream().map(parameter -> simple(parameter.asType()));
            return name + taken.collect(Collectors.joining(",", "(", ")"));
        }
        return name;
    }

    private String simple(TypeMirror type) {
        switch (type.getKind()) {
            case ARRAY: return simple(((ArrayType) type).getComponentType()) + "[]";
            case DECLARED: return ((DeclaredType) type).asElement().getSimpleName().toString();
            case TYPEVAR: return simple(types.erasure(type));
            default: return type.getKind().name().toLowerCase();
        }
    }

    private void print(Tree tree, String kind, String value) {
        SourcePositions positions = trees.getSourcePositions();
        String span = place(positions.getStartPosition(unit, tree)) + "\t" + place(positions.getEndPosition(unit, tree));
        OUT.println(unit.getSourceFile().getName() + "\t" + span + "\t" + kind + "\t" + value);
    }

    private String place(long offset) {
        long line = unit.getLineMap().getLineNumber(offset);
        return line + ":" + (offset - unit.getLineMap().getStartPosition(line) + 1);
    }
}
