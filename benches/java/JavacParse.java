import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** Parses every Java file under a folder with javac's own parser, and does nothing more. */
public class JavacParse {
    public static void main(String[] args) throws IOException {
        List<Path> paths = Files.walk(Path.of(args[0])).filter(path -> path.toString().endsWith(".java")).toList();
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        StandardJavaFileManager files = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
        JavacTask task = (JavacTask) compiler.getTask(null, files, null, null, null, files.getJavaFileObjectsFromPaths(paths));
        int parsed = 0;
        for (CompilationUnitTree unit : task.parse()) {
            parsed++;
        }
        System.exit(parsed == paths.size() ? 0 : 1);
    }
}
