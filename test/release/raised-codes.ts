// Finds the codes that an AgentrtError can be built with, by following the constructor's first argument back to text.
import ts from 'typescript';

/** `sources` maps absolute paths to their text. A mention of a code elsewhere, as in a comparison, does not count. */
export function raisedCodes(sources: Map<string, string>): string[] {
  const options = { noLib: true, noResolve: true, types: [], module: ts.ModuleKind.Preserve };
  const program = ts.createProgram([...sources.keys()], options, {
    ...ts.createCompilerHost(options, true),
    fileExists: (path) => sources.has(path),
    directoryExists: () => true,
    getSourceFile: (path) => ts.createSourceFile(path, sources.get(path), ts.ScriptTarget.Latest, true),
  });
  const checker = program.getTypeChecker();
  const calls: (ts.CallExpression | ts.NewExpression)[] = [];
  const properties: ts.PropertyAssignment[] = [];
  const visit = (node: ts.Node): void => {
    if (ts.isCallExpression(node) || ts.isNewExpression(node)) calls.push(node);
    if (ts.isPropertyAssignment(node)) properties.push(node);
    ts.forEachChild(node, visit);
  };
  program.getSourceFiles().forEach(visit);

  const callees = new Map(calls.map((call) => [call, checker.getResolvedSignature(call)?.declaration]));
  function declarationOf(node: ts.Node): ts.Node | undefined {
    const symbol = checker.getSymbolAtLocation(node);
    return (symbol && symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol)
      ?.valueDeclaration;
  }
  function declaredAs({ name, parent }: ts.PropertyAssignment): ts.Node | undefined {
    const expected = checker.getContextualType(parent);
    return expected && checker.getNonNullableType(expected).getProperty(name.getText())?.valueDeclaration;
  }

  /** The nodes from which this one can get its value. */
  function originsOf(node: ts.Node): (ts.Node | undefined)[] {
    if (ts.isIdentifier(node) || ts.isPropertyAccessExpression(node)) return [declarationOf(node)];
    if (ts.isConditionalExpression(node)) return [node.whenTrue, node.whenFalse];
    if (ts.isBinaryExpression(node) && /^(\?\?|\|\|)$/.test(node.operatorToken.getText()))
      return [node.left, node.right];
    if (ts.isElementAccessExpression(node) || ts.isAsExpression(node) || ts.isParenthesizedExpression(node))
      return [node.expression];
    if (ts.isObjectLiteralExpression(node)) return [...node.properties];
    if (ts.isVariableDeclaration(node) || ts.isPropertyAssignment(node)) return [node.initializer];
    if (ts.isPropertySignature(node))
      return properties.filter((one) => one.name.getText() === node.name.getText() && declaredAs(one) === node);
    if (!ts.isParameter(node)) return [];
    const position = node.parent.parameters.indexOf(node);
    const callers = calls.filter((call) => callees.get(call) === node.parent);
    return [node.initializer, ...callers.map((call) => call.arguments?.[position])];
  }

  const errorClass = program
    .getSourceFiles()
    .flatMap(({ statements }) => statements.filter(ts.isClassDeclaration))
    .find(({ name }) => name?.text === 'AgentrtError');
  // A loop over a set also visits what is added to it meanwhile.
  const reached = new Set<ts.Node>([errorClass.members.find(ts.isConstructorDeclaration).parameters[0]]);
  for (const node of reached) for (const origin of originsOf(node)) if (origin) reached.add(origin);
  return [...new Set([...reached].filter(ts.isStringLiteralLike).map(({ text }) => text))].sort();
}
